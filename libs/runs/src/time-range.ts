import type { RangeQuery } from '@agentdrift/contracts';
import { Problem } from '@agentdrift/platform';
import { ALL_TIME, type TimeRange } from './time-buckets.js';

export function timeRange({ from = ALL_TIME.from, to = ALL_TIME.to }: Pick<RangeQuery, 'from' | 'to'>): TimeRange {
  if (from >= to) throw new Problem(400, '"from" must be earlier than "to".');
  return { from: Math.max(from, ALL_TIME.from), to: Math.min(to, ALL_TIME.to) };
}
