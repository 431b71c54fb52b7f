import {
  DEFAULT_ENVIRONMENT,
  type Fingerprint,
  foldNames,
  LIMITS,
  MINUTE_MS,
  type Span,
  type Trace,
} from '@agentdrift/contracts';
import { answerSignals } from './answer-signals.js';
import { storableName } from './identifier.js';
import { epochMillis, type Instant, millisBetween, parseInstant } from './instant.js';
import { idsOf } from './metadata-ids.js';
import { isToolCall, type TimelineSpan, buildTimeline, stepName } from './trajectory.js';
import { runUsage } from './usage.js';

const CLOCK_SKEW_MS = MINUTE_MS;

interface Steps {
  trajectory: string[];
  tools: Map<string, number>;
  models: string[];
  llmCalls: number;
  toolCalls: number;
  retries: number;
  errors: number;
  blocks: number;
}

function countSteps(timeline: readonly TimelineSpan[]): Steps {
  const steps: Steps = {
    trajectory: [],
    tools: new Map(),
    models: [],
    llmCalls: 0,
    toolCalls: 0,
    retries: 0,
    errors: 0,
    blocks: 0,
  };
  const models = new Set<string>();
  let failing: Set<string> | undefined;
  for (const item of timeline) {
    const { span } = item;
    const name = stepName(item);
    if (name === undefined) continue;
    steps.trajectory.push(name);
    if (span.type === 'llm') {
      steps.llmCalls++;
      if (span.model) models.add(span.model);
    } else if (isToolCall(span)) {
      steps.toolCalls++;
      steps.tools.set(name, (steps.tools.get(name) ?? 0) + 1);
    }
    if (failing?.delete(name)) steps.retries++;
    if (span.status === 'blocked') steps.blocks++;
    if (span.status === 'error') {
      steps.errors++;
      (failing ??= new Set()).add(name);
    }
  }
  steps.models = [...models].sort();
  return steps;
}

/** The short plain values, which runs can be filtered and segmented by. Anything longer may be a prompt. */
function indexedMetadata(metadata: Trace['metadata']): Fingerprint['metadata'] {
  const indexed: Fingerprint['metadata'] = {};
  let keys = 0;
  for (const key in metadata) {
    const value = metadata[key];
    if (typeof value !== 'string' && typeof value !== 'number' && typeof value !== 'boolean') continue;
    const text = String(value);
    if (text.length > LIMITS.indexedMetadataChars || key.length > LIMITS.indexedMetadataChars) continue;
    indexed[storableName(key)] = storableName(text);
    if (++keys === LIMITS.indexedMetadataKeys) break;
  }
  return indexed;
}

const instantOf = (time: string | undefined): Instant | undefined =>
  time === undefined ? undefined : parseInstant(time);

const originOf = (trace: Trace): Instant | undefined =>
  instantOf(trace.started_at ?? trace.spans?.find((span) => span.started_at)?.started_at);

/** The run's start and end, in milliseconds from the origin. Where the trace gives none, they come from its spans. */
function extent(trace: Trace, origin: Instant, timeline: readonly TimelineSpan[]): { start: number; end: number } {
  const ended = instantOf(trace.ended_at);
  const recorded = (times: number[]): number[] => times.filter(Number.isFinite);
  return {
    start: trace.started_at === undefined ? Math.min(...recorded(timeline.map(({ start }) => start))) : 0,
    end: ended ? millisBetween(origin, ended) : Math.max(...recorded(timeline.map(({ end }) => end))),
  };
}

const startAt = (origin: Instant, offsetMs: number): number =>
  Math.round((epochMillis(origin) + offsetMs) * 1000) / 1000;

/** The start by the sender's own clock, in Unix milliseconds; null if the run has no times. */
export function statedStart(trace: Trace): number | null {
  const origin = originOf(trace);
  if (!origin) return null;
  const timeline = trace.started_at === undefined ? buildTimeline(trace.spans ?? [], origin) : [];
  return startAt(origin, extent(trace, origin, timeline).start);
}

/**
 * Builds a run's fingerprint. A run with no start, or with one in the future, gets `receivedAt` (Unix milliseconds) as
 * its start, so that a wrong clock cannot keep it among its agent's latest runs.
 */
export function fingerprintTrace(trace: Trace, receivedAt: number): Fingerprint {
  const origin = originOf(trace);
  const timeline = buildTimeline(trace.spans ?? [], origin);
  const { start, end } = origin ? extent(trace, origin, timeline) : { start: NaN, end: NaN };
  const claimedStart = origin ? startAt(origin, start) : Infinity;
  const startedAt = claimedStart > receivedAt + CLOCK_SKEW_MS || claimedStart < 0 ? receivedAt : claimedStart;
  const steps = countSteps(timeline);
  const usage = runUsage(timeline, trace.versions.model, startedAt);
  const answer = answerSignals(trace, timeline);
  const counted = (count: number): number | null => (trace.spans ? count : null);
  const { conversation_id, user_id } = idsOf(trace);
  const inferredModel = trace.versions.model === undefined && steps.models.length > 0;
  return foldNames({
    run_id: trace.run_id,
    agent: trace.agent,
    environment: trace.versions.environment ?? DEFAULT_ENVIRONMENT,
    conversation_id,
    user_id,
    started_at: startedAt,
    status: trace.status ?? null,
    eval_score: trace.eval_score ?? null,
    steps: counted(steps.trajectory.length),
    llm_calls: counted(steps.llmCalls),
    tool_calls: counted(steps.toolCalls),
    retries: counted(steps.retries),
    errors: trace.status === 'error' ? Math.max(1, steps.errors) : counted(steps.errors),
    guardrail_blocks: trace.status === 'blocked' ? Math.max(1, steps.blocks) : counted(steps.blocks),
    latency_ms: end >= start ? Math.round((end - start) * 1000) / 1000 : null,
    input_tokens: usage.input_tokens,
    output_tokens: usage.output_tokens,
    cost_usd: usage.cost_usd,
    response_chars: answer.response_chars,
    refused: answer.refused,
    safety_flagged: answer.safety_flagged,
    schema_valid: answer.schema_valid,
    tools: [...steps.tools],
    // `slice` drops an array's spare capacity, which matters when `scan` holds millions of fingerprints.
    models: steps.models.slice(),
    trajectory: steps.trajectory.slice(0, LIMITS.trajectorySteps),
    versions: inferredModel
      ? { ...trace.versions, model: steps.models.join('+').slice(0, LIMITS.identifierChars).toWellFormed() }
      : trace.versions,
    metadata: indexedMetadata(trace.metadata),
  });
}

/** The trace's spans in the order of its trajectory. */
export const spansInOrder = (trace: Trace): Span[] =>
  buildTimeline(trace.spans ?? [], originOf(trace)).map(({ span }) => span);
