import { type FingerprintedRun, isoTime, type Run, type RunSummary, type Trace } from '@agentdrift/contracts';
import { spansInOrder } from '@agentdrift/traces';

export function runSummary({ fingerprint, counted }: FingerprintedRun): RunSummary {
  const { run_id, agent, environment, started_at, status, versions, metadata, tools, ...measured } = fingerprint;
  return {
    run_id,
    agent,
    environment,
    started_at: isoTime(started_at),
    status,
    eval_score: measured.eval_score,
    versions,
    metadata,
    counted,
    fingerprint: {
      ...measured,
      success: status === null ? null : status === 'success',
      tools: Object.fromEntries(tools),
    },
  };
}

/** Once the body has gone, the fingerprint is all that is left. */
export function runDetail(run: FingerprintedRun, body: Trace | undefined): Run {
  const summary = runSummary(run);
  if (!body) return { ...summary, spans: [] };
  const { started_at = summary.started_at, ended_at, input, output, error, cut, incomplete } = body;
  return {
    ...summary,
    started_at,
    ended_at,
    metadata: body.metadata ?? {},
    input,
    output,
    error,
    cut,
    incomplete,
    spans: spansInOrder(body),
  };
}
