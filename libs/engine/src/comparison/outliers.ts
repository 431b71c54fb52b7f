import type { Signal } from '../signals.js';
import type { Group } from '../stats/design-effect.js';
import { sum } from '../stats/sample.js';
import type { Moments } from '../stats/two-sample.js';
import type { Sample } from '../summary/samples.js';
import { binEdge, hasAllBinSums, RESOLUTION, sumOfSquares, type Tally } from '../summary/tally.js';
import { floorOf } from './sizes.js';

const LEAST_VALUES = 5;
/** More than this share of the values, rounded up, are no exception. */
const MOST_OUTLIERS = 0.05;
/** An outlier lies this many times the others' mean away from it, so that a 4 among a hundred 3s is none. */
const LEAST_DISTANCE = 4;
/** And it alone has this many times the others' sum of squared deviations, so it would decide any test. */
const LEAST_SQUARES = 4;
/** From this distance a value is a fault of the recording, like a run that ends in 2100, even if it is no rarity. */
const ABSURD_DISTANCE = 10_000;
/** Never more than this share of a side is left out. */
const MOST_LEFT_OUT = 1 / 3;
/** A bin's middle is within this share of all of its values. */
const BIN_PRECISION = 0.15;

interface Side {
  sample: Sample;
  tally: Tally;
}

interface Bin {
  key: number;
  n: number;
  /** Of its values, or its middle where their sum is not known. */
  mean: number;
  /** Of values that are spread evenly over it. */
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

/** Whether outliers have dragged a mean so far from the other values' that they can only be faults of the recording. */
export const isAbsurd = (all: Moments, rest: Moments, signal: Signal): boolean =>
  all.n > rest.n && distanceOf(all.mean, rest.mean, signal) * all.n >= ABSURD_DISTANCE * (all.n - rest.n);

/** The keys of the outlying bins that are nearest to the rest, below it and above it. */
interface Limits {
  low: number;
  high: number;
}

/** Takes bins from the ends, furthest first, and keeps the most for which the nearest of them is still an outlier. */
function limitsOf(bins: readonly Bin[], signal: Signal): Limits {
  const total = valuesIn(bins);
  let counted = 0;
  const median = bins.find(({ n }) => (counted += n) >= total / 2)?.mean ?? 0;
  const ordered = bins.toSorted((x, y) => Math.abs(y.mean - median) - Math.abs(x.mean - median));
  let outlying = 0;
  for (let taken = 1; taken < ordered.length && total >= LEAST_VALUES; taken++) {
    const [nearest, rest] = [ordered[taken - 1]!.mean, momentsIn(ordered.slice(taken))];
    if (total - rest.n > MOST_LEFT_OUT * total) break;
    const leastDistance = total - rest.n > Math.ceil(MOST_OUTLIERS * total) ? ABSURD_DISTANCE : LEAST_DISTANCE;
    const decides = (nearest - rest.mean) ** 2 >= LEAST_SQUARES * rest.n * rest.variance;
    if (decides && distanceOf(nearest, rest.mean, signal) >= leastDistance) outlying = taken;
  }
  const keys = (side: number): number[] =>
    ordered.slice(0, outlying).flatMap(({ key, mean }) => (side * (mean - median) > 0 ? key : []));
  return { low: Math.max(...keys(-1)), high: Math.min(...keys(1)) };
}

/** Groups keep no histogram, but one that holds an outlier stands out by about its size. */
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
    // Of several outliers, nothing says which group has which.
    if (n > 1 || group.n === 1) kept.delete(key);
    else kept.set(key, { n: group.n - 1, sum: group.sum - outliers[0]!.mean });
  }
  return kept;
}

/**
 * Corrects the means of the outliers and the rest, for a tally whose bins have no sums. The outliers have nearly all of
 * the sum of squares, which gives their value if they are equal. Otherwise the rest keeps the mean of its bins' middles.
 * False if that is too rough for the signal.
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

/** Undefined if what is beyond the limits cannot be told from the rest. */
function within({ sample, tally }: Side, bins: readonly Bin[], limits: Limits, signal: Signal): Sample | undefined {
  // With so many beyond the other side's limits, this side has changed, and only its own limits apply.
  const hasChanged = valuesIn(beyond(bins, limits)) > MOST_LEFT_OUT * valuesIn(bins);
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
 * Both samples without the few values that would decide any test. What is an outlier on one side is one on the other
 * too, or a tail that both have would look like a change.
 */
export function withoutOutliers(signal: Signal, a: Side, b: Side): [Sample, Sample] {
  const [binsA, binsB] = [binsOf(a.tally, signal), binsOf(b.tally, signal)];
  if ([...binsA, ...binsB].some(({ n }) => n < 0)) return [a.sample, b.sample];
  const [ofA, ofB] = [limitsOf(binsA, signal), limitsOf(binsB, signal)];
  const limits = { low: Math.max(ofA.low, ofB.low), high: Math.min(ofA.high, ofB.high) };
  const [x, y] = [within(a, binsA, limits, signal), within(b, binsB, limits, signal)];
  return x && y ? [x, y] : [a.sample, b.sample];
}
