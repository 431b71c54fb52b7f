import { type Fingerprint, isoTime, type Onset } from '@agentdrift/contracts';
import { rankShares, sum } from '../stats/sample.js';
import type { Feature } from './features.js';

/** Indexes of the first changed run: the likeliest, and the range that fits nearly as well. */
export interface ChangePoint {
  index: number;
  earliest: number;
  latest: number;
}

const MIN_RUNS_EACH_SIDE = 3;
/** The drop in log likelihood that bounds a 95% set for a change point (Siegmund, 1988). */
const RANGE_DROP = 3.7;

/** The Bernoulli log likelihood of `n` values that add up to `total`. */
function bernoulliLogLikelihood(total: number, n: number): number {
  const term = (count: number): number => (count > 0 ? count * Math.log(count / n) : 0);
  return term(total) + term(n - total);
}

/**
 * For each split point, the gain in log likelihood of two means over one. Amounts are ranked first, to resist outliers.
 */
function splitGains(raw: readonly (number | null)[], weights: readonly number[]): number[] {
  const binary = raw.every((value) => value === null || value === 0 || value === 1);
  const values = binary ? raw : rankShares(raw);
  const weighted = (of: (value: number) => number): number =>
    sum(values.map((value, at) => (value === null ? 0 : weights[at]! * of(value))));
  const [n, total] = [weighted(() => 1), weighted((value) => value)];
  const spread = weighted((value) => (value - total / n) ** 2);
  const gain = (left: number, k: number): number => {
    if (k === 0 || k === n || spread === 0) return 0;
    if (binary)
      return (
        bernoulliLogLikelihood(left, k) + bernoulliLogLikelihood(total - left, n - k) - bernoulliLogLikelihood(total, n)
      );
    const between = ((left - (k * total) / n) ** 2 * n) / (k * (n - k));
    return (-n / 2) * Math.log(Math.max(1 / n, 1 - between / spread));
  };
  let left = 0;
  let k = 0;
  return values.map((value, at) => {
    const before = gain(left, k);
    left += weights[at]! * (value ?? 0);
    k += value === null ? 0 : weights[at]!;
    return before;
  });
}

/** The single split of runs in order that best accounts for the features. Null when they do not vary. */
export function changePoint(
  runs: readonly Fingerprint[],
  features: readonly Feature[],
  weights: readonly number[] = runs.map(() => 1),
): ChangePoint | null {
  const profiles = features.map((feature) => splitGains(runs.map(feature), weights));
  const gains = runs.map((_, at) =>
    at < MIN_RUNS_EACH_SIDE || at > runs.length - MIN_RUNS_EACH_SIDE ? 0 : sum(profiles.map((profile) => profile[at]!)),
  );
  const best = gains.reduce((max, gain) => Math.max(max, gain), 0);
  if (best === 0) return null;
  // Features such as steps, tokens and cost move together, so for the range they count as one.
  const fits = (gain: number): boolean => gain > 0 && gain >= best - RANGE_DROP * features.length;
  return { index: gains.indexOf(best), earliest: gains.findIndex(fits), latest: gains.findLastIndex(fits) };
}

export function onsetAt(runs: readonly Fingerprint[], { index, earliest, latest }: ChangePoint): Onset {
  const time = (at: number): string => isoTime(runs[at]!.started_at);
  return { at: time(index), run_id: runs[index]!.run_id, earliest: time(earliest), latest: time(latest) };
}
