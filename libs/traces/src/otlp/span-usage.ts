import type { Span } from '@agentdrift/contracts';
import { fromJson, isObject } from '../json-value.js';
import type { NormalisedAttributes } from './normalise-attributes.js';

const LARGEST_AMOUNT = 1e12;

function amount(value: unknown): number | undefined {
  const number = typeof value === 'string' ? Number(value) : value;
  return typeof number === 'number' && number >= 0 && number <= LARGEST_AMOUNT ? number : undefined;
}

function sum(...values: unknown[]): number | undefined {
  const amounts = values.map(amount).filter((value) => value !== undefined);
  return amounts.length > 0 ? amount(amounts.reduce((a, b) => a + b)) : undefined;
}

/** Langfuse's buckets do not overlap: `input` leaves out `input_cached_tokens`, and `output` leaves out reasoning. */
function buckets(details: unknown, named: RegExp): number | undefined {
  const parsed = fromJson(details);
  if (!isObject(parsed)) return undefined;
  return sum(...Object.keys(parsed).flatMap((name) => (named.test(name) ? [parsed[name]] : [])));
}

/** Fills in tokens and cost, with cached tokens counted inside the input. */
export function addUsage(span: Span, { fields }: NormalisedAttributes): void {
  const cached = amount(fields.cacheReadTokens) ?? buckets(fields.disjointUsage, /cached|cache_read/);
  const cache = (cached ?? 0) + (amount(fields.cacheWriteTokens) ?? 0);
  const input = amount(fields.inputTokens) ?? buckets(fields.disjointUsage, /input|^prompt_tokens$/);
  // If there are more cached tokens than input tokens, the sender's input count must exclude the cache.
  span.input_tokens = input !== undefined && cache > input ? sum(input, cache) : input;
  span.output_tokens = amount(fields.outputTokens) ?? buckets(fields.disjointUsage, /output|^completion_tokens$/);
  span.cached_tokens = cached;
  span.cost_usd =
    amount(fields.cost) ??
    buckets(fields.costDetails, /^total$/) ??
    buckets(fields.costDetails, /input|output/) ??
    sum(fields.inputCost, fields.outputCost);
}
