import {
  effectiveGroups,
  smallSampleFactor,
  type Group,
  type GroupedSample,
  varianceIfIndependent,
  jackknife,
  influenceOf,
} from './design-effect.js';
import { chiSquaredTail } from './distributions.js';
import { sum } from './sample.js';

/** A sample whose groups are consecutive time slices. A group's key is its slice's start divided by `sliceMs`. */
export interface SlicedSample extends GroupedSample {
  sliceMs: number;
}

/** Fewer slices than this cannot show how much the mean fluctuates over time. */
const MIN_SLICES = 6;
/** At or below this p-value (|z| = 3), the slices are taken to differ by more than chance. */
const OVERDISPERSION_P = 0.0027;
/**
 * The same threshold for the release gate. At the stricter one, bursts from users without ids failed 1 unchanged
 * candidate in 100.
 */
const RELEASE_OVERDISPERSION_P = 0.05;

const pooled = (groups: readonly Group[]): Group => ({
  n: sum(groups.map((group) => group.n)),
  sum: sum(groups.map((group) => group.sum)),
});

function widened(sample: SlicedSample, sliceMs: number): SlicedSample {
  const groups = new Map<number, Group>();
  for (const [key, group] of sample.groups) {
    const wider = Math.floor((key * sample.sliceMs) / sliceMs);
    const known = groups.get(wider);
    groups.set(wider, known ? pooled([known, group]) : group);
  }
  return { ...sample, groups, sliceMs };
}

/** The sample at its own slice width and at each doubling of it, because how long runs stay correlated is unknown. */
function atEachWidth(sample: SlicedSample): SlicedSample[] {
  const all: SlicedSample[] = [];
  for (let wide = sample; wide.groups.size >= MIN_SLICES; wide = widened(wide, 2 * wide.sliceMs)) {
    if (wide.groups.size !== all.at(-1)?.groups.size) all.push(wide);
  }
  return all;
}

/** The sum of squares that is explained by giving a part of the values a mean of its own. */
const stepSquares = (part: Group, all: Group): number =>
  part.n > 0 && part.n < all.n * (1 - 1e-9)
    ? (all.n * (part.sum - (part.n * all.sum) / all.n) ** 2) / (part.n * (all.n - part.n))
    : 0;

function someSlices(sample: SlicedSample, from: number, to: number): SlicedSample {
  const groups = new Map([...sample.groups].filter((_, at) => at >= from && at < to));
  const [part, all] = [pooled([...groups.values()]), pooled([...sample.groups.values()])];
  const variance = Math.max(0, sample.variance - stepSquares(part, all) / sample.n);
  return { ...sample, n: part.n, mean: part.sum / part.n, variance, groups };
}

/**
 * A change rarely starts exactly at the boundary between the samples. This drops the slices between that boundary and
 * the likeliest onset, so that the change is not mistaken for fluctuation.
 */
function withoutOnsetSlices(a: SlicedSample, b: SlicedSample): SlicedSample[] {
  const slices = [...a.groups.values(), ...b.groups.values()];
  const all = pooled(slices);
  let [onset, bestFit, before] = [a.groups.size, 0, pooled([])];
  slices.forEach((slice, at) => {
    const fit = 2 * at < a.groups.size ? 0 : stepSquares(before, all);
    if (fit > bestFit) [onset, bestFit] = [at, fit];
    before = { n: before.n + slice.n, sum: before.sum + slice.sum };
  });
  // The onset itself lies inside one of the two slices beside it.
  return [someSlices(a, 0, onset - 1), someSlices(b, onset + 1 - a.groups.size, Infinity)];
}

/**
 * The slices' dispersion statistic. For independent runs it is chi-squared, with one degree of freedom fewer than there
 * are slices.
 */
const dispersion = ({ mean, variance, groups }: SlicedSample): number =>
  sum([...groups.values()].map((group) => (group.sum - group.n * mean) ** 2 / group.n)) / variance;

/**
 * Von Neumann's variance estimate from successive differences (1941). A lasting shift adds little to it, while a burst
 * counts in full.
 */
const successiveDifferenceVariance = (influences: readonly number[]): number =>
  sum(influences.slice(1).map((influence, at) => (influence - influences[at]!) ** 2)) / 2;

/**
 * The variance of the mean beyond that of independent runs, at the slice width where it is largest. The small-sample
 * factor counts the slices twice, because two sides are estimated together.
 */
function excessVariance(sample: SlicedSample, estimate: (influences: readonly number[]) => number): number {
  const variances = atEachWidth(sample).map(
    ({ groups }) =>
      estimate([...groups.values()].map((group) => influenceOf(sample, group))) * smallSampleFactor(2 * groups.size),
  );
  return Math.max(0, Math.max(...variances) - varianceIfIndependent(sample));
}

/** The effective number of slices that `b` would fill at the other sample's slice width. */
function slicesSpanned(b: SlicedSample, { sliceMs }: SlicedSample): number {
  return b.sliceMs < sliceMs
    ? effectiveGroups(widened(b, sliceMs).groups)
    : (effectiveGroups(b.groups) * b.sliceMs) / sliceMs;
}

/**
 * The pooled dispersion per degree of freedom, if the slices are homogeneous at this significance level. It is near 1
 * for independent runs. Undefined if the slices differ at any width.
 */
function dispersionIfHomogeneous(samples: readonly SlicedSample[], level: number): number | undefined {
  const sliced = samples.filter(({ groups, variance }) => groups.size >= MIN_SLICES && variance > 0);
  if (sliced.length === 0) return 1;
  if (sliced.flatMap(atEachWidth).some((sample) => chiSquaredTail(dispersion(sample), sample.groups.size - 1) <= level))
    return undefined;
  return Math.max(1, sum(sliced.map(dispersion)) / sum(sliced.map(({ groups }) => groups.size - 1)));
}

/** A conservative design effect, which assumes that `b` fluctuates over time at least as much as `a` did. */
function correlatedDesignEffect(a: SlicedSample, b: SlicedSample, excessVarianceOfB: number): number {
  const before = excessVariance(a, jackknife);
  const spanned = slicesSpanned(b, a);
  const expected = spanned > 0 ? (before * effectiveGroups(a.groups)) / spanned : before;
  return 1 + (before + Math.max(expected, excessVarianceOfB)) / (a.variance / a.n + b.variance / b.n);
}

/** How many times larger the variance of `b.mean - a.mean` is because runs resemble their neighbours in time: at least 1. */
export type SlicesDesignEffect = (a: SlicedSample, b: SlicedSample) => number;

/**
 * For comparing two periods, either of which may contain the onset. One lasting shift is not counted as fluctuation.
 */
export const betweenPeriods: SlicesDesignEffect = (a, b) =>
  dispersionIfHomogeneous(withoutOnsetSlices(a, b), OVERDISPERSION_P) ??
  correlatedDesignEffect(a, b, excessVariance(b, successiveDifferenceVariance));

/**
 * For comparing two releases. A release affects all of its runs, so any shift within a side is counted as fluctuation.
 */
export const betweenReleases: SlicesDesignEffect = (a, b) =>
  dispersionIfHomogeneous([a, b], RELEASE_OVERDISPERSION_P) ??
  correlatedDesignEffect(a, b, excessVariance(b, jackknife));
