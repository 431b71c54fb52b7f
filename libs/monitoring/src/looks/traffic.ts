import type { Fingerprint } from '@agentdrift/contracts';
import { HISTORY_MS, MIN_OFFSET_MS } from '@agentdrift/engine';
import type { AgentEnvironment, Arrivals } from '@agentdrift/runs';

export const endOf = ({ started_at, latency_ms }: Fingerprint): number => started_at + (latency_ms ?? 0);

/** Lateness is measured when ingest receives a run, so time spent in a backlog after that does not count. */
const isHistory = (run: Fingerprint, receivedAt: number): boolean => endOf(run) < receivedAt - HISTORY_MS;

/** The new runs that are history being filled in, and the first start among the others. */
export function splitArrivals({ new: runs, receivedAt }: Arrivals): { history: Fingerprint[]; liveFrom: number } {
  const history: Fingerprint[] = [];
  let liveFrom = Infinity;
  for (const [at, run] of runs.entries()) {
    if (isHistory(run, receivedAt[at]!)) history.push(run);
    else liveFrom = Math.min(liveFrom, run.started_at);
  }
  return { history, liveFrom };
}

/** The environment with the arrivals added to its count of runs, and to its record of when they start, end and arrive. */
export function withTraffic(
  environment: AgentEnvironment,
  { newRuns, new: runs, receivedAt }: Arrivals,
): AgentEnvironment {
  let started = environment.last_run_at?.getTime() ?? -Infinity;
  let ended = environment.last_ended_at?.getTime() ?? -Infinity;
  let { live } = environment;
  let [received, longestDelayMs] = [-Infinity, 0];
  for (const [index, run] of runs.entries()) {
    const at = receivedAt[index]!;
    if (run.started_at >= started) [started, live] = [run.started_at, !isHistory(run, at)];
    if (isHistory(run, at)) continue;
    ended = Math.max(ended, Math.min(endOf(run), at));
    received = Math.max(received, at);
    longestDelayMs = Math.max(longestDelayMs, at - endOf(run));
  }
  const last_run_at = runs.length > 0 ? new Date(started) : environment.last_run_at;
  const counted = { ...environment, runs: environment.runs + newRuns, last_run_at, live };
  if (received === -Infinity) return counted;

  // Runs that ended during a pause and arrived only after it show a sender that uploads in batches. The estimate of its
  // interval shrinks again as runs keep arriving promptly.
  const receivedBefore = environment.last_received_at?.getTime() ?? received;
  const pauseMs = Math.max(0, received - receivedBefore);
  const batchedMs = Math.min(pauseMs, longestDelayMs);
  const uploadPauseMs = Math.max(batchedMs < MIN_OFFSET_MS ? 0 : batchedMs, environment.upload_pause_ms - pauseMs);
  return {
    ...counted,
    last_ended_at: new Date(ended),
    last_received_at: new Date(Math.max(received, receivedBefore)),
    upload_pause_ms: Math.round(uploadPauseMs),
  };
}
