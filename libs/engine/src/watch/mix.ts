import type { Fingerprint } from '@agentdrift/contracts';
import { own } from '../summary/usage.js';
import { type Channel, scoreOf } from './channels.js';
import { meanOf, rowsOf, type Slice, type Sums } from './track.js';

const LEAST_SEGMENT_RUNS = 3;

const segmentOf = (run: Fingerprint, field: string): string | undefined =>
  own(run.metadata, field) ?? own(run.versions, field);

function sumsBySegment(channel: Channel, slice: Slice, field: string): Map<string | undefined, Sums> {
  const segments = new Map<string | undefined, Sums>();
  for (const row of rowsOf(slice)) {
    const score = scoreOf(channel, row);
    if (Number.isNaN(score)) continue;
    const { n, sum, squares } = segments.get(segmentOf(row.run, field)) ?? { n: 0, sum: 0, squares: 0 };
    segments.set(segmentOf(row.run, field), { n: n + 1, sum: sum + score, squares: squares + score * score });
  }
  return segments;
}

/**
 * The move that is left when each value of a field is compared with itself, weighted as the current runs are. A value
 * that the baseline lacks has not moved.
 */
export function moveWithinSegments(
  channel: Channel,
  baseline: Slice,
  current: Slice,
  field: string,
): { move: number; evidence: number; knownShare: number } {
  const before = sumsBySegment(channel, baseline, field);
  let [runs, knownRuns, total, variance] = [0, 0, 0, 0];
  for (const [value, b] of sumsBySegment(channel, current, field)) {
    const a = before.get(value);
    runs += b.n;
    if (!a || a.n < LEAST_SEGMENT_RUNS) continue;
    knownRuns += b.n;
    total += b.n * (meanOf(b) - meanOf(a));
    const spread = (a.squares + b.squares - (a.sum + b.sum) ** 2 / (a.n + b.n)) / (a.n + b.n - 1);
    variance += b.n ** 2 * spread * (1 / a.n + 1 / b.n);
  }
  return { move: total / runs, evidence: variance > 0 ? total ** 2 / variance / 2 : 0, knownShare: knownRuns / runs };
}
