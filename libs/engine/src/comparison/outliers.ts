import type { Signal } from '../signals.js';
import type { Group } from '../stats/design-effect.js';
import { sum } from '../stats/sample.js';
import type { Moments } from '../stats/two-sample.js';
import type { Sample } from '../summary/samples.js';
import { binEdge, hasAllBinSums, RESOLUTION, sumOfSquares, type Tally } from '../summary/tally.js';
import { floorOf } from './sizes.js';

const MIN_VALUES = 5;
/** Values count as outliers only while they are at most this share of the sample, rounded up. */
const MAX_OUTLIERS = 0.05;
/**
 * An outlier is at least this many times the others' mean away from that mean, so a 4 among a hundred 3s is not one.
 */
const MIN_DISTANCE = 4;
/**
 * Its squared deviation must also be this many times that of all the others together, enough to decide any test alone.
 */
const MIN_SQUARES = 4;
/**
 * From this distance a value is a recording error, such as a run that ends in 2100, even if such values are not rare.
 */
const RECORDING_ERROR_DISTANCE = 10_000;
/** Never more than this share of a side is left out. */
const MAX_LEFT_OUT = 1 / 3;
/** A bin's middle is within this share of all of its values. */
const BIN_PRECISION = 0.15;

interface Side {
  sample: Sample;
  tally: Tally;
}

interface Bin {
  key: number;
  n: number;
  /** The mean of the bin's values, or the bin's midpoint if their sum was not stored. */
  mean: number;
  /** Assumes that the values are uniform over the bin. */
  variance: number;
}

/** In ascending order. */
function binsOf(tally: Tally, signal: Signal): Bin[] {
  const [scale, exact] = [RESOLUTION[signal.unit], hasAllBinSums(tally)];
  return Object.entries(tally.bins ?? {})
    .map(([name, n]) => {
      const key = Number(name);
      const [from, to] = [binEdge(signal, key), binEdge(signal, key + 1)];
      // The last bins at either end have no outer edge.
      const [low, width] = Number.isNaN(to - from) ? [from || to, 0] : [from, to - from - 1 / scale];
      const mean = exact ? (tally.binSums?.[key] ?? 0) / n / scale : low + width / 2;
      return { key, n, mean, variance: width ** 2 / 12 };
    })
    .sort((x, y) => x.key - y.key);
}

const valuesIn = (bins: readonly Bin[]): number => sum(bins.map(({ n }) => n));

function momentsIn(bins: readonly Bin[]): Moments {
  const n = valuesIn(bins);
  const mean = sum(bins.map((bin) => bin.n * bin.mean)) / n;
  return { n, mean, variance: sum(bins.map((bin) => bin.n * ((bin.mean - mean) ** 2 + bin.variance))) / (n - 1) };
}

const distanceOf = (value: number, usual: number, signal: Signal): number =>
  Math.abs(value - usual) / Math.max(Math.abs(usual), floorOf(signal));

/** Whether the outliers pull the mean so far from that of the other values that they must be recording errors. */
export const hasRecordingErrors = (all: Moments, rest: Moments, signal: Signal): boolean =>
  all.n > rest.n && distanceOf(all.mean, rest.mean, signal) * all.n >= RECORDING_ERROR_DISTANCE * (all.n - rest.n);

/** The keys of the innermost outlier bins, below and above the bulk of the values. */
interface Limits {
  low: number;
  high: number;
}

/**
 * Removes bins one by one, furthest from the median first, and finds the largest such set whose innermost bin is still
 * an outlier.
 */
function limitsOf(bins: readonly Bin[], signal: Signal): Limits {
  const total = valuesIn(bins);
  let counted = 0;
  const median = bins.find(({ n }) => (counted += n) >= total / 2)?.mean ?? 0;
  const ordered = bins.toSorted((x, y) => Math.abs(y.mean - median) - Math.abs(x.mean - median));
  let outlying = 0;
  for (let taken = 1; taken < ordered.length && total >= MIN_VALUES; taken++) {
    const [nearest, rest] = [ordered[taken - 1]!.mean, momentsIn(ordered.slice(taken))];
    if (total - rest.n > MAX_LEFT_OUT * total) break;
    const minDistance = total - rest.n > Math.ceil(MAX_OUTLIERS * total) ? RECORDING_ERROR_DISTANCE : MIN_DISTANCE;
    const decides = (nearest - rest.mean) ** 2 >= MIN_SQUARES * rest.n * rest.variance;
    if (decides && distanceOf(nearest, rest.mean, signal) >= minDistance) outlying = taken;
  }
  const keys = (side: number): number[] =>
    ordered.slice(0, outlying).flatMap(({ key, mean }) => (side * (mean - median) > 0 ? key : []));
  return { low: Math.max(...keys(-1)), high: Math.min(...keys(1)) };
}

/**
 * Removes the outliers from the groups' totals. Groups have no histogram, so those that hold one are recognised by
 * their excess sum.
 */
function groupsWithout(groups: Map<number, Group>, outliers: readonly Bin[], rest: Moments): Map<number, Group> {
  const n = valuesIn(outliers);
  const excess = (group: Group): number => Math.abs(group.sum - group.n * rest.mean);
  const nearest = Math.min(...outliers.map(({ mean }) => Math.abs(mean - rest.mean)));
  const holders = [...groups]
    .filter(([, group]) => excess(group) >= nearest / 2)
    .sort(([, x], [, y]) => excess(y) - excess(x))
    .slice(0, n);
  const kept = new Map(groups);
  for (const [key, group] of holders) {
    // With several outliers there is no telling which group has which, so the whole group is dropped.
    if (n > 1 || group.n === 1) kept.delete(key);
    else kept.set(key, { n: group.n - 1, sum: group.sum - outliers[0]!.mean });
  }
  return kept;
}

/**
 * For an older tally with no sums per bin, estimates the means of the outliers and of the rest, in place. The outliers
 * make up nearly all of the sum of squares, which gives their value if they are equal. If not, the rest keeps the mean
 * of its bins' midpoints. Returns false if that is too imprecise for the signal.
 */
function recoverMeans(tally: Tally, signal: Signal, outliers: readonly Bin[], rest: Moments): boolean {
  const [scale, n] = [RESOLUTION[signal.unit], valuesIn(outliers)];
  const squares = sumOfSquares(tally) / scale ** 2 - rest.n * rest.mean ** 2 - (rest.n - 1) * rest.variance;
  const value = Math.sign(outliers[0]!.mean) * Math.sqrt(Math.max(0, squares) / n);
  const mean = (tally.sum / scale - n * value) / rest.n;
  if (n > 1 && distanceOf(mean, rest.mean, signal) > BIN_PRECISION) return signal.leastChange >= BIN_PRECISION;
  if (n === 1) outliers[0]!.mean = value;
  rest.mean = mean;
  return true;
}

const beyond = (bins: readonly Bin[], { low, high }: Limits): Bin[] =>
  bins.filter(({ key }) => key <= low || key >= high);

/** The sample without the values beyond the limits. Undefined if those cannot be separated precisely enough. */
function within({ sample, tally }: Side, bins: readonly Bin[], limits: Limits, signal: Signal): Sample | undefined {
  // If this many values are beyond the shared limits, they are a real change, and only this side's own limits apply.
  const hasChanged = valuesIn(beyond(bins, limits)) > MAX_LEFT_OUT * valuesIn(bins);
  const outliers = beyond(bins, hasChanged ? limitsOf(bins, signal) : limits);
  if (outliers.length === 0) return sample;
  const rest = momentsIn(bins.filter((bin) => !outliers.includes(bin)));
  if (!hasAllBinSums(tally) && !recoverMeans(tally, signal, outliers, rest)) return undefined;
  return {
    ...sample,
    ...rest,
    users: groupsWithout(sample.users, outliers, rest),
    conversations: groupsWithout(sample.conversations, outliers, rest),
    slices: groupsWithout(sample.slices, outliers, rest),
  };
}

/**
 * Both samples without the few extreme values that would decide any test. The same limits apply to both, or else a long
 * tail that they share would look like a change.
 */
export function withoutOutliers(signal: Signal, a: Side, b: Side): [Sample, Sample] {
  const [binsA, binsB] = [binsOf(a.tally, signal), binsOf(b.tally, signal)];
  if ([...binsA, ...binsB].some(({ n }) => n < 0)) return [a.sample, b.sample];
  const [ofA, ofB] = [limitsOf(binsA, signal), limitsOf(binsB, signal)];
  const limits = { low: Math.max(ofA.low, ofB.low), high: Math.min(ofA.high, ofB.high) };
  const [x, y] = [within(a, binsA, limits, signal), within(b, binsB, limits, signal)];
  return x && y ? [x, y] : [a.sample, b.sample];
}
