import {
  type FingerprintedRun,
  isoTime,
  type Run,
  type RunSummary,
  spanSchema,
  type Trace,
} from '@agentdrift/contracts';
import { spansInOrder } from '@agentdrift/traces';

export function runSummary({ fingerprint, counted }: FingerprintedRun): RunSummary {
  const {
    run_id,
    agent,
    environment,
    conversation_id,
    user_id,
    started_at,
    status,
    versions,
    metadata,
    tools,
    ...measured
  } = fingerprint;
  return {
    run_id,
    agent,
    environment,
    conversation_id,
    user_id,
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

/** The fields to keep are named, so that one added to spans later stays hidden until it is listed here. */
const textlessSpanSchema = spanSchema.pick({
  span_id: true,
  parent_id: true,
  type: true,
  name: true,
  status: true,
  started_at: true,
  ended_at: true,
  model: true,
  provider: true,
  input_tokens: true,
  output_tokens: true,
  cached_tokens: true,
  cost_usd: true,
  finish_reason: true,
  streamed: true,
  refused: true,
  safety_flagged: true,
  schema_valid: true,
  output_chars: true,
});

/** The run's shape, timings and tokens. Its metadata is what the list of runs shows. */
export function withTextHidden(run: FingerprintedRun, { started_at, ended_at, incomplete, spans }: Run): Run {
  const textless = spans.map((span) => textlessSpanSchema.parse(span));
  return { ...runSummary(run), started_at, ended_at, incomplete, spans: textless, text_hidden: true };
}
