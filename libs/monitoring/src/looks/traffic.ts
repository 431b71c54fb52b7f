import type { Fingerprint } from '@agentdrift/contracts';
import { HISTORY_MS, LEAST_OFFSET_MS } from '@agentdrift/engine';
import type { Arrivals, Environment } from '@agentdrift/runs';

export const endOf = ({ started_at, latency_ms }: Fingerprint): number => started_at + (latency_ms ?? 0);

/** Lateness is measured at the door, so the time that a run then spent in a backlog does not count. */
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

/** Keeps the environment's record of when its runs start, end and arrive. */
export function noteTraffic(environment: Environment, { new: runs, receivedAt }: Arrivals): void {
  let started = environment.last_run_at?.getTime() ?? -Infinity;
  let ended = environment.last_ended_at?.getTime() ?? -Infinity;
  const receivedBefore = environment.last_received_at?.getTime();
  let [received, longestDelayMs] = [-Infinity, 0];
  for (const [index, run] of runs.entries()) {
    const at = receivedAt[index]!;
    if (run.started_at >= started) [started, environment.live] = [run.started_at, !isHistory(run, at)];
    if (isHistory(run, at)) continue;
    ended = Math.max(ended, Math.min(endOf(run), at));
    received = Math.max(received, at);
    longestDelayMs = Math.max(longestDelayMs, at - endOf(run));
  }
  if (runs.length > 0) environment.last_run_at = new Date(started);
  if (received === -Infinity) return;
  environment.last_ended_at = new Date(ended);
  environment.last_received_at = new Date(Math.max(received, receivedBefore ?? 0));
  // Runs that waited out the pause before them were saved up. Traffic that goes on without pauses wears that off.
  const pauseMs = Math.max(0, received - (receivedBefore ?? received));
  const savedUpMs = Math.min(pauseMs, longestDelayMs);
  environment.upload_pause_ms = Math.round(
    Math.max(savedUpMs < LEAST_OFFSET_MS ? 0 : savedUpMs, environment.upload_pause_ms - pauseMs),
  );
}
