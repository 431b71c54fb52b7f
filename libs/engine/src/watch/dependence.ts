import type { Series } from './series.js';
import { type Contrast, momentsOf, pooledVariance, type Slice } from './track.js';
import { GROUPINGS } from './units.js';

// Runs are not independent: those of one conversation or user resemble each other, and so do those that are near in time.
// The design effect (Kish, 1965) is the factor by which that raises the variance of a difference of means.

/** Over all pairs of runs that share a unit: their weight, and the weighted sums and products of their scores. */
interface Pairs {
  weight: number;
  sums: number;
  products: number;
}

function pairsIn(series: Series, { track, from, to }: Slice, grouping: number): Pairs {
  const { ofRun, counts } = track.units[grouping]!;
  const pairs = { weight: 0, sums: 0, products: 0 };
  if (counts.length === 0) return pairs;
  const scores = track.scores(series);
  const [weights, sums] = [new Float64Array(counts.length), new Float64Array(counts.length)];
  for (let at = from; at < to; at++) {
    const [unit, score, { weight }] = [ofRun[at]!, scores[at]!, track.rows[at]!];
    if (unit < 0 || Number.isNaN(score)) continue;
    pairs.weight += weight * weights[unit]!;
    pairs.sums += weight * (score * weights[unit]! + sums[unit]!);
    pairs.products += weight * score * sums[unit]!;
    weights[unit]! += weight;
    sums[unit]! += weight * score;
  }
  return pairs;
}

/** How alike the runs of one unit are, from 0 to 1, if nothing has changed. */
export function unitCorrelation(series: Series, { baseline, current }: Contrast, grouping: number): number {
  const [before, after] = [pairsIn(series, baseline, grouping), pairsIn(series, current, grouping)];
  const weight = before.weight + after.weight;
  if (weight === 0) return 0;
  const [a, b] = [momentsOf(series, baseline), momentsOf(series, current)];
  const mean = (a.n * a.mean + b.n * b.mean) / (a.n + b.n);
  const covariance = (before.products + after.products - mean * (before.sums + after.sums)) / weight + mean * mean;
  return Math.max(0, Math.min(1, covariance / pooledVariance(a, b))) || 0;
}

/**
 * The variance of the difference of the sides' means if the runs of a unit were all alike, over that for independent
 * runs. A unit with the same share of both sides cancels out.
 */
function clustering(series: Series, { baseline, current }: Contrast, grouping: number): number {
  const shares = new Map<string, number>();
  const { field } = GROUPINGS[grouping]!;
  let [apart, alike] = [0, 0];
  for (const [{ track, from, to }, sign] of [
    [baseline, -1],
    [current, 1],
  ] as const) {
    const scores = track.scores(series);
    let total = 0;
    for (let at = from; at < to; at++) if (!Number.isNaN(scores[at])) total += track.rows[at]!.weight;
    for (let at = from; at < to; at++) {
      if (Number.isNaN(scores[at])) continue;
      const { weight, run } = track.rows[at]!;
      const [share, id] = [(sign * weight) / total, run[field]];
      apart += share * share;
      if (id === null) alike += share * share;
      else shares.set(id, (shares.get(id) ?? 0) + share);
    }
  }
  for (const share of shares.values()) alike += share * share;
  return alike / apart;
}

/** The part of the design effect that comes from conversations or users, whichever is larger. */
export function unitEffect(series: Series, contrast: Contrast): number {
  const effects = GROUPINGS.map((_, grouping) => {
    const correlation = unitCorrelation(series, contrast, grouping);
    return correlation === 0 ? 1 : 1 + correlation * (clustering(series, contrast, grouping) - 1);
  });
  return Math.max(1, ...effects);
}

/** The part of the design effect that comes from wandering with some exponent. */
export function wanderEffect(exponent: number, { baseline, current }: Contrast): number {
  const [a, b] = [baseline.to - baseline.from, current.to - current.from];
  return exponent === 0 ? 1 : (a ** (exponent - 1) + b ** (exponent - 1)) / (1 / a + 1 / b);
}
