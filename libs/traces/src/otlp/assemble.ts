import { LIMITS, type MappedSpan, type SentTrace, type Span } from '@agentdrift/contracts';
import { ancestorFinder } from '../forest.js';
import { microsToRfc3339 } from '../instant.js';
import { partitionPoint } from './bisect.js';
import { meanScore } from './map-spans.js';
import { type SpanNode, spanTree } from './span-tree.js';

/** The runs that can be built from the spans of one trace that have arrived so far. */
export interface Assembly {
  /**
   * `whole`: every step has all of its ancestors, up to the root span of its process. `gapped`: an ancestor is missing,
   * but each step has a root span, or all steps lie within one agent's invocation. `open`: some step has neither yet.
   */
  state: 'whole' | 'gapped' | 'open';
  /** When the earliest step with a missing ancestor started, in Unix microseconds; Infinity for a whole trace. */
  openSince: number;
  /** None for a trace with no AI spans. They are still to be checked by `decodeTrace`. */
  runs: SentTrace[];
}

interface Group {
  /** The named agent whose invocation this is; undefined for the steps that lie outside every named agent. */
  agentRoot: SpanNode | undefined;
  steps: SpanNode[];
}

/**
 * Whether the span starts a run: it is a named agent that no other AI span of its process encloses. A sub-agent in the
 * same process is a step of its caller's run.
 */
const isAgentRoot = ({ span, entry, enclosingStep }: SpanNode): boolean =>
  !!(span.invocation && span.step && span.agent && entry) && enclosingStep?.entry !== entry;

const enclosingStepOf = ({ enclosingStep }: SpanNode): SpanNode | undefined => enclosingStep;

/**
 * Makes one run for each named agent. A step outside every named agent joins the one that started last before it. Such
 * steps form a run of their own if there is no named agent, or if they called one from another process.
 */
function groupIntoRuns(steps: SpanNode[]): Group[] {
  const agentRoots = steps.filter(isAgentRoot);
  const agentRootOf = ancestorFinder(enclosingStepOf, isAgentRoot);
  const outermost = ancestorFinder(enclosingStepOf, ({ enclosingStep }) => !enclosingStep);
  const groups = new Map(
    agentRoots.map((agentRoot): [SpanNode | undefined, Group] => [agentRoot, { agentRoot, steps: [] }]),
  );
  const otherStepsFormRun =
    agentRoots.length === 0 || agentRoots.some(({ enclosingStep }) => enclosingStep && !agentRootOf(enclosingStep));
  if (otherStepsFormRun) groups.set(undefined, { agentRoot: undefined, steps: [] });
  for (const step of steps) {
    let agentRoot = agentRoots.length > 0 ? agentRootOf(step) : undefined;
    if (!agentRoot && !otherStepsFormRun) agentRoot = latestBefore(agentRoots, outermost(step)!);
    groups.get(agentRoot)!.steps.push(step);
  }
  return [...groups.values()].sort((a, b) => a.steps[0]!.span.start - b.steps[0]!.span.start);
}

const latestBefore = (agentRoots: SpanNode[], { span: { start } }: SpanNode): SpanNode | undefined =>
  agentRoots[Math.max(0, partitionPoint(agentRoots, ({ span }) => span.start <= start) - 1)];

/**
 * How many ancestors each run reads. Without a bound, thousands of runs under one long chain of spans would take
 * quadratic time.
 */
const NEAREST_ANCESTORS = 50;

/** A span, then its ancestors up to the first span of its process. */
function lineageOf(from: SpanNode): MappedSpan[] {
  const lineage: MappedSpan[] = [];
  let node: SpanNode | undefined = from;
  for (; node && !node.span.entry && lineage.length < NEAREST_ANCESTORS; node = node.parent) lineage.push(node.span);
  if (from.entry) lineage.push(from.entry.span);
  return lineage;
}

/** The first value given for each key. */
function merged<Value>(records: (Record<string, Value> | undefined)[], max: number): Record<string, Value> {
  const entries = new Map<string, Value>();
  for (const record of records) {
    for (const key in record) if (!entries.has(key) && entries.size < max) entries.set(key, record[key]!);
  }
  return Object.fromEntries(entries);
}

function toSentSpan({ span, enclosingStep }: SpanNode, members: Set<SpanNode>): Span {
  return {
    span_id: span.span_id,
    parent_id: enclosingStep && members.has(enclosingStep) ? enclosingStep.span.span_id : undefined,
    started_at: microsToRfc3339(span.start),
    ended_at: microsToRfc3339(span.end),
    ...span.step!,
  };
}

function toSentTrace(
  { agentRoot, steps }: Group,
  runId: string,
  otherScores: number[],
  toolAround: (node: SpanNode | undefined) => SpanNode | undefined,
): SentTrace {
  const members = new Set(steps);
  const topLevel = steps.filter(({ enclosingStep }) => !enclosingStep || !members.has(enclosingStep));
  const first = topLevel[0]!;
  const sole = topLevel.length === 1 && (first.span.invocation || (first.entry && first.span.step!.type === 'custom'));
  // The run's root span: its agent, or the one span around all of its steps, or else the root span of its process.
  const root = agentRoot ?? (sole ? first : first.entry);
  const lineage = lineageOf(agentRoot ?? first);
  const sources = lineage.concat(steps.map(({ span }) => span));
  // An agent that is called as a tool does not name the run, or the name would depend on the path taken.
  const named =
    lineage.find(({ agent }) => agent) ??
    steps.find((node) => node.span.agent && !toolAround(node.enclosingStep))?.span;
  const scores = otherScores.concat(steps.flatMap(({ span }) => span.scores ?? []));
  const ownStep = root?.span.step;
  return {
    run_id: runId,
    agent: named?.agent ?? lineage[0]!.service,
    conversation_id: sources.find(({ conversation_id }) => conversation_id)?.conversation_id,
    user_id: sources.find(({ user_id }) => user_id)?.user_id,
    status: root && (ownStep?.status ?? (root.span.failed ? 'error' : 'success')),
    incomplete: root ? undefined : true,
    eval_score: scores.length > 0 ? meanScore(scores) : undefined,
    started_at: root && microsToRfc3339(root.span.start),
    ended_at: root && microsToRfc3339(root.span.end),
    versions: merged(
      [...sources.map(({ versions }) => versions), lineage[0]!.resource_versions],
      LIMITS.versionFieldsPerTrace,
    ),
    metadata: merged(
      sources.map(({ metadata }) => metadata),
      LIMITS.indexedMetadataKeys,
    ),
    input: ownStep?.input,
    output: ownStep?.output,
    measured_output: ownStep?.measured_output,
    error: ownStep?.error,
    spans: steps.map((node) => toSentSpan(node, members)),
  };
}

/**
 * Builds the runs of one trace, the same for any order of its spans and any repeats among them. The first run's id is
 * the trace id; later ones add `-2`, `-3` and so on. A run whose root is missing is marked incomplete.
 */
export function assembleTrace(spans: readonly MappedSpan[]): Assembly {
  const nodes = spanTree(spans);
  const steps = nodes.filter(({ span }) => span.step);
  if (steps.length === 0) return { state: 'whole', openSince: Infinity, runs: [] };
  const otherScores = nodes.flatMap(({ span }) => (span.step ? [] : (span.scores ?? [])));
  const { trace_id } = spans[0]!;
  const toolAround = ancestorFinder(enclosingStepOf, ({ span }) => span.step!.type === 'tool');
  const runs = groupIntoRuns(steps).map((group, index) =>
    index === 0
      ? toSentTrace(group, trace_id, otherScores, toolAround)
      : toSentTrace(group, `${trace_id}-${index + 1}`, [], toolAround),
  );
  const openSince = steps.find(({ hasMissingAncestor }) => hasMissingAncestor)?.span.start;
  if (openSince === undefined) return { state: 'whole', openSince: Infinity, runs };
  const topLevel = steps.filter(({ enclosingStep }) => !enclosingStep);
  const rooted = steps.every(({ entry }) => entry) || (topLevel.length === 1 && topLevel[0]!.span.invocation);
  return { state: rooted ? 'gapped' : 'open', openSince, runs };
}

export function groupByTrace(
  spans: readonly MappedSpan[],
  into = new Map<string, MappedSpan[]>(),
): Map<string, MappedSpan[]> {
  for (const span of spans) {
    const trace = into.get(span.trace_id);
    if (trace) trace.push(span);
    else into.set(span.trace_id, [span]);
  }
  return into;
}
