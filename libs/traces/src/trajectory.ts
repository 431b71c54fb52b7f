import { foldIds, type Span } from '@agentdrift/contracts';
import { Forest } from './forest.js';
import { type Instant, millisBetween, parseInstant } from './instant.js';

/**
 * A span with its times and its parent resolved. Times are milliseconds from the run's origin, or NaN if not recorded.
 */
export interface TimelineSpan {
  span: Span;
  start: number;
  end: number;
  parent: TimelineSpan | undefined;
  /** It only encloses other steps: a custom span with children, or a model call around another model call. */
  wrapper: boolean;
}

export const isToolCall = ({ type }: Span): boolean => type === 'tool' || type === 'retrieval' || type === 'memory';

export const parentOf = ({ parent }: TimelineSpan): TimelineSpan | undefined => parent;

function offset(origin: Instant | undefined, time: string | undefined): number {
  const instant = time === undefined ? undefined : parseInstant(time);
  return origin && instant ? millisBetween(origin, instant) : NaN;
}

/** A link that would close a cycle is left out. */
function linkParents(timeline: TimelineSpan[]): void {
  const indexById = new Map(timeline.map(({ span }, index) => [span.span_id, index]));
  const forest = new Forest(timeline.length);
  for (const [index, item] of timeline.entries()) {
    const parentIndex = item.span.parent_id === undefined ? undefined : indexById.get(item.span.parent_id);
    if (parentIndex === undefined || !forest.link(index, parentIndex)) continue;
    const parent = (item.parent = timeline[parentIndex]!);
    parent.wrapper ||= parent.span.type === 'custom' || (parent.span.type === 'llm' && item.span.type === 'llm');
  }
}

/** Ids are folded out of the names first, so that they do not affect the order. */
function sortByName(timeline: TimelineSpan[], from: number, to: number): void {
  const named = timeline.slice(from, to).map((item) => ({ item, name: foldIds(item.span.name) }));
  named.sort((a, b) => (a.name < b.name ? -1 : Number(a.name > b.name)));
  named.forEach(({ item }, at) => (timeline[from + at] = item));
}

/** Which of several concurrent tool calls starts first is chance, so they are put in order of name. */
function orderParallelCalls(timeline: TimelineSpan[]): void {
  for (let from = 0, to = 1; from < timeline.length; from = to++) {
    const first = timeline[from]!;
    if (!isToolCall(first.span)) continue;
    // A call is concurrent if it starts before an earlier one is half done. Rounded clocks make sequential calls
    // overlap slightly.
    let halfway = (first.start + first.end) / 2;
    for (let next = timeline[to]; next && isToolCall(next.span) && next.start < halfway; next = timeline[++to]) {
      if (next.parent !== first.parent) break;
      halfway = Math.max(halfway, (next.start + next.end) / 2);
    }
    if (to - from > 1) sortByName(timeline, from, to);
  }
}

/** Spans in the order that they started. Ties, and spans with no start, keep the order that they were sent in. */
export function buildTimeline(spans: readonly Span[], origin: Instant | undefined): TimelineSpan[] {
  let previousStart = -Infinity;
  let inOrder = true;
  let nested = false;
  const timeline = spans.map((span): TimelineSpan => {
    const recorded = offset(origin, span.started_at);
    const start = Number.isNaN(recorded) ? previousStart : recorded;
    inOrder &&= start >= previousStart;
    nested ||= span.parent_id !== undefined;
    previousStart = start;
    return { span, start, end: offset(origin, span.ended_at), parent: undefined, wrapper: false };
  });
  if (nested) linkParents(timeline);
  if (!inOrder) timeline.sort((a, b) => a.start - b.start || 0);
  orderParallelCalls(timeline);
  return timeline;
}

/** The span's name in a trajectory; undefined for a wrapper or a guardrail that passed, which are no steps. */
export function stepName({ span, wrapper }: TimelineSpan): string | undefined {
  if (wrapper) return undefined;
  if (span.type === 'guardrail') return span.status === 'blocked' ? `blocked:${span.name}` : undefined;
  return span.type === 'llm' ? 'llm' : span.name;
}
