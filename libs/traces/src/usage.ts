import type { Fingerprint, Span } from '@agentdrift/contracts';
import { ancestorFinder } from './forest.js';
import { priceCall } from './prices.js';
import { parentOf, type TimelineSpan } from './trajectory.js';

type RunUsage = Pick<Fingerprint, 'input_tokens' | 'output_tokens' | 'cost_usd'>;

const hasTokens = (span: Span): boolean => span.input_tokens != null || span.output_tokens != null;
const hasCost = (span: Span): boolean => span.cost_usd != null;

/** The spans that satisfy `has` and have no descendant that does. A parent often repeats its children's usage. */
function innermost(timeline: readonly TimelineSpan[], has: (span: Span) => boolean): TimelineSpan[] {
  const reporting = timeline.filter(({ span }) => has(span));
  if (reporting.every(({ parent }) => !parent)) return reporting;
  const enclosing = new Set<TimelineSpan>();
  for (let { parent } of reporting) {
    for (; parent && !enclosing.has(parent); parent = parent.parent) enclosing.add(parent);
  }
  return reporting.filter((item) => !enclosing.has(item));
}

function tableCost(span: Span, runModel: string | undefined, at: number): number | undefined {
  const model = span.model ?? runModel;
  const usage = { input: span.input_tokens ?? 0, output: span.output_tokens ?? 0, cached: span.cached_tokens ?? 0 };
  return model === undefined ? undefined : priceCall(model, span.provider ?? undefined, at, usage);
}

/** Tokens and cost, each call counted once. One call that cannot be priced makes the cost unknown, not lower. */
export function runUsage(timeline: readonly TimelineSpan[], runModel: string | undefined, at: number): RunUsage {
  const costed = new Set(innermost(timeline, hasCost));
  const coveringCost = ancestorFinder(parentOf, (item) => costed.has(item));
  let input: number | null = null;
  let output: number | null = null;
  let cost: number | null = null;
  for (const { span } of costed) cost = (cost ?? 0) + span.cost_usd!;
  for (const item of innermost(timeline, hasTokens)) {
    const { span } = item;
    if (span.input_tokens != null) input = (input ?? 0) + span.input_tokens;
    if (span.output_tokens != null) output = (output ?? 0) + span.output_tokens;
    if (!hasCost(span) && !coveringCost(item.parent)) cost = (cost ?? 0) + (tableCost(span, runModel, at) ?? NaN);
  }
  const known = cost !== null && !Number.isNaN(cost);
  return { input_tokens: input, output_tokens: output, cost_usd: known ? Math.round(cost! * 1e9) / 1e9 : null };
}
