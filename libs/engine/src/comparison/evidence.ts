import { betweenPeriods } from '../stats/batch-means.js';
import {
  effectiveGroups,
  type GroupedSample,
  type GroupMap,
  groupsDesignEffect,
  keysOf,
  likeness,
  logarithmOf,
  pullOf,
  reweighed,
  valuesIn,
} from '../stats/design-effect.js';
import { type Moments, testMoments, type TestResult, UNTESTABLE } from '../stats/two-sample.js';
import type { Sample } from '../summary/samples.js';

const ENOUGH_UNITS = 8;
/** The likeness from which a few units are the same ones on both sides. Three of five equal users have 0.77. */
const SAME_UNITS = 0.75;
/** With the unit that pulls hardest taken out, the others need only lean the same way. */
const OTHERS_AGREE = 0.05;

const UNITS = ['users', 'conversations'] as const;
export type IdUnit = (typeof UNITS)[number];
type Kind = 'mean' | 'rate';
export type Sides = readonly [a: Sample, b: Sample];

/**
 * Many users, or conversations, are units of evidence. So are a few that differ between the sides, though they can prove
 * little. The same few on both sides, like a service account or an endless conversation, are just the agent's traffic.
 */
function areUnits([a, b]: Sides, unit: IdUnit): boolean {
  const [x, y]: [GroupMap, GroupMap] = [a[unit], b[unit]];
  if (2 * valuesIn(x) < a.n && 2 * valuesIn(y) < b.n) return false;
  if (Math.max(effectiveGroups(x), effectiveGroups(y)) >= ENOUGH_UNITS) return true;
  const [fewer, more] = [Math.min(x.size, y.size), Math.max(x.size, y.size)];
  if (more === 1) return false;
  // One side has no ids to tell by. Conversations come and go, and a few users tend to stay.
  if (fewer === 0) return unit === 'conversations';
  return likeness(x, y) < SAME_UNITS;
}

export const unitOf = (sides: Sides): IdUnit | 'runs' => UNITS.find((unit) => areUnits(sides, unit)) ?? 'runs';

/** Two sides as they are tested. These means are weighted, and are never shown. */
export interface Weighed {
  a: Moments;
  b: Moments;
  /** How many times larger the variance of their difference is than if runs were independent. */
  designEffect: number;
}

/** The difference of two sides, counted in their unit of evidence; and for positive amounts, their ratio too. */
export function weigh(
  kind: Kind,
  sides: Sides,
  slicesDesignEffect = betweenPeriods,
): [difference: Weighed, ...ratio: Weighed[]] {
  const unit = unitOf(sides);
  const [x, y] = sides.map((side) => {
    const weighed = reweighed(side, side[unit === 'runs' ? 'slices' : unit]);
    if (kind === 'mean') return weighed;
    const mean = Math.min(1, Math.max(0, weighed.mean));
    return { ...weighed, mean, variance: (mean * (1 - mean) * side.n) / Math.max(1, side.n - 1) };
  }) as [GroupedSample, GroupedSample];
  const measured = (a: GroupedSample, b: GroupedSample): Weighed => ({
    a,
    b,
    designEffect:
      unit === 'runs'
        ? slicesDesignEffect({ ...a, sliceMs: sides[0].sliceMs }, { ...b, sliceMs: sides[1].sliceMs })
        : groupsDesignEffect(a, b),
  });
  // Amounts that grow spread more too, which hides a gross change among few units in a difference, but not in a ratio.
  const hasRatio = kind === 'mean' && unit !== 'runs' && x.mean > 0 && y.mean > 0;
  return hasRatio ? [measured(x, y), measured(logarithmOf(x), logarithmOf(y))] : [measured(x, y)];
}

/** Whether a change from one mean to another is large enough to matter. */
export type IsLarge = (baseline: number, current: number) => boolean;

/** Says if one user, or one conversation, has most of a change while the others show none that matters. */
export function soleSource(kind: Kind, sides: Sides, isLarge: IsLarge): IdUnit | undefined {
  const [a, b] = sides;
  // Groups keep no squares, and the side that holds the source has its spread.
  const variance = Math.min(a.variance, b.variance);
  const carries = (unit: IdUnit, key: number): boolean => {
    const [x, y] = sides.map((side) => {
      const group = side[unit].get(key);
      return { n: side.n - (group?.n ?? 0), mean: side.mean - pullOf(side, group), variance };
    }) as [Moments, Moments];
    const left = (y.mean - x.mean) / (b.mean - a.mean);
    if (Math.min(x.n, y.n) < 2 || left >= 0.5) return false;
    return !(left > 0 && isLarge(x.mean, y.mean) && testMoments(kind, x, y).p <= OTHERS_AGREE);
  };
  return UNITS.find((unit) => keysOf(a[unit], b[unit]).some((key) => carries(unit, key)));
}

/** The test of two sides in their unit of evidence. It is never more lenient than the test of independent runs. */
export function testSides(kind: Kind, sides: Sides, isLarge: IsLarge, leastDesignEffect = 1): TestResult {
  const [a, b] = sides;
  const ofRuns = testMoments(kind, a, b);
  if (a.mean === b.mean) return ofRuns;
  if (soleSource(kind, sides, isLarge)) return UNTESTABLE;
  const [ofUnits = UNTESTABLE] = weigh(kind, sides)
    .filter((weighed) => (weighed.b.mean - weighed.a.mean) * (b.mean - a.mean) > 0)
    .map((weighed) => testMoments(kind, weighed.a, weighed.b, Math.max(leastDesignEffect, weighed.designEffect)))
    .sort((x, y) => x.p - y.p);
  return ofUnits.p > ofRuns.p ? ofUnits : ofRuns;
}
