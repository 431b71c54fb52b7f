import { betweenPeriods } from '../stats/batch-means.js';
import {
  effectiveGroups,
  type GroupedSample,
  type GroupMap,
  groupsDesignEffect,
  keysOf,
  cosineSimilarity,
  logarithmOf,
  influenceOf,
  reweighted,
  valuesIn,
} from '../stats/design-effect.js';
import { type Moments, testMoments, type TestResult, UNTESTABLE } from '../stats/two-sample.js';
import type { Sample } from '../summary/samples.js';

const ENOUGH_UNITS = 8;
/**
 * From this cosine similarity, both sides are taken to have the same users or conversations. Three of five equal users
 * give 0.77.
 */
const SAME_UNITS_SIMILARITY = 0.75;
/** Once the most influential user or conversation is removed, the rest need only move the same way at this p-value. */
const REMAINDER_P = 0.05;

const UNITS = ['users', 'conversations'] as const;
export type IdUnit = (typeof UNITS)[number];
type Kind = 'mean' | 'rate';
export type Sides = readonly [a: Sample, b: Sample];

/**
 * Whether to treat users, or conversations, as the independent units instead of runs. That holds when there are many of
 * them, or a few that differ between the sides. When the same few are on both sides, such as a service account or one
 * endless conversation, they are simply the agent's traffic.
 */
function isClusteredBy([a, b]: Sides, unit: IdUnit): boolean {
  const [x, y]: [GroupMap, GroupMap] = [a[unit], b[unit]];
  if (2 * valuesIn(x) < a.n && 2 * valuesIn(y) < b.n) return false;
  if (Math.max(effectiveGroups(x), effectiveGroups(y)) >= ENOUGH_UNITS) return true;
  const [fewer, more] = [Math.min(x.size, y.size), Math.max(x.size, y.size)];
  if (more === 1) return false;
  // One side has no ids to compare with. Assume that conversations differ between the sides, and that a few users do
  // not.
  if (fewer === 0) return unit === 'conversations';
  return cosineSimilarity(x, y) < SAME_UNITS_SIMILARITY;
}

export const unitOf = (sides: Sides): IdUnit | 'runs' => UNITS.find((unit) => isClusteredBy(sides, unit)) ?? 'runs';

/** Two samples prepared for a test. The means are weighted by group, so they are never shown to users. */
export interface WeightedSides {
  a: Moments;
  b: Moments;
  /** How many times larger the variance of their difference is than if runs were independent. */
  designEffect: number;
}

/**
 * Weights both sides by their independent units. Returns the samples for testing the difference of the means and, for
 * positive amounts, their logarithms for testing the ratio.
 */
export function weightSides(
  kind: Kind,
  sides: Sides,
  slicesDesignEffect = betweenPeriods,
): [difference: WeightedSides, ...ratio: WeightedSides[]] {
  const unit = unitOf(sides);
  const [x, y] = sides.map((side) => {
    const weighted = reweighted(side, side[unit === 'runs' ? 'slices' : unit]);
    if (kind === 'mean') return weighted;
    const mean = Math.min(1, Math.max(0, weighted.mean));
    return { ...weighted, mean, variance: (mean * (1 - mean) * side.n) / Math.max(1, side.n - 1) };
  }) as [GroupedSample, GroupedSample];
  const measured = (a: GroupedSample, b: GroupedSample): WeightedSides => ({
    a,
    b,
    designEffect:
      unit === 'runs'
        ? slicesDesignEffect({ ...a, sliceMs: sides[0].sliceMs }, { ...b, sliceMs: sides[1].sliceMs })
        : groupsDesignEffect(a, b),
  });
  // The variance of an amount grows with its mean. With few units that hides a large change from the difference, but
  // not from the ratio.
  const hasRatio = kind === 'mean' && unit !== 'runs' && x.mean > 0 && y.mean > 0;
  return hasRatio ? [measured(x, y), measured(logarithmOf(x), logarithmOf(y))] : [measured(x, y)];
}

/** Whether a change from one mean to another is large enough to matter. */
export type IsLarge = (baseline: number, current: number) => boolean;

/**
 * Whether a single user or conversation accounts for most of the change while the rest show none that matters, and
 * which kind.
 */
export function dominantUnit(kind: Kind, sides: Sides, isLarge: IsLarge): IdUnit | undefined {
  const [a, b] = sides;
  // Groups store no sums of squares. The smaller variance is used, because the dominant unit inflates that of its own
  // side.
  const variance = Math.min(a.variance, b.variance);
  const carries = (unit: IdUnit, key: number): boolean => {
    const [x, y] = sides.map((side) => {
      const group = side[unit].get(key);
      return { n: side.n - (group?.n ?? 0), mean: side.mean - influenceOf(side, group), variance };
    }) as [Moments, Moments];
    const left = (y.mean - x.mean) / (b.mean - a.mean);
    if (Math.min(x.n, y.n) < 2 || left >= 0.5) return false;
    return !(left > 0 && isLarge(x.mean, y.mean) && testMoments(kind, x, y).p <= REMAINDER_P);
  };
  return UNITS.find((unit) => keysOf(a[unit], b[unit]).some((key) => carries(unit, key)));
}

/**
 * Tests two samples, allowing for runs that share a user or conversation. The p-value is never below that for
 * independent runs.
 */
export function testSides(kind: Kind, sides: Sides, isLarge: IsLarge, minDesignEffect = 1): TestResult {
  const [a, b] = sides;
  const ofRuns = testMoments(kind, a, b);
  if (a.mean === b.mean) return ofRuns;
  if (dominantUnit(kind, sides, isLarge)) return UNTESTABLE;
  const [ofUnits = UNTESTABLE] = weightSides(kind, sides)
    .filter((weighted) => (weighted.b.mean - weighted.a.mean) * (b.mean - a.mean) > 0)
    .map((weighted) => testMoments(kind, weighted.a, weighted.b, Math.max(minDesignEffect, weighted.designEffect)))
    .sort((x, y) => x.p - y.p);
  return ofUnits.p > ofRuns.p ? ofUnits : ofRuns;
}
