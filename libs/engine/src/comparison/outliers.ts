import type { Signal } from '../signals.js';
import type { Group } from '../stats/design-effect.js';
import { sum } from '../stats/sample.js';
import type { Moments } from '../stats/two-sample.js';
import { floorOf } from './sizes.js';
import type { Sample } from '../summary/samples.js';
import { binEdge, hasAllBinSums, RESOLUTION, sumOfSquares, type Tally } from '../summary/tally.js';

const LEAST_VALUES = 5;
/** More than this share of the values, rounded up, are no exception. */
const MOST_OUTLIERS = 0.05;
/** An outlier lies this many times the others' mean away from it, so that a 4 among a hundred 3s is none. */
const LEAST_DISTANCE = 4;
/** And it alone has this many times the others' sum of squared deviations, so it would decide any test. */
const LEAST_SQUARES = 4;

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

/** Takes bins from the ends, furthest first, and keeps the most for which the nearest of them is still an outlier. */
function outlyingBins(bins: readonly Bin[], signal: Signal): Bin[] {
  const total = valuesIn(bins);
  let counted = 0;
  const median = bins.find(({ n }) => (counted += n) >= total / 2)!.mean;
  const ordered = bins.toSorted((x, y) => Math.abs(y.mean - median) - Math.abs(x.mean - median));
  let outlying = 0;
  for (let taken = 1; taken < ordered.length; taken++) {
    const rest = momentsIn(ordered.slice(taken));
    if (total - rest.n > Math.ceil(MOST_OUTLIERS * total)) break;
    const distance = Math.abs(ordered[taken - 1]!.mean - rest.mean);
    const isFar = distance >= LEAST_DISTANCE * Math.max(Math.abs(rest.mean), floorOf(signal));
    if (isFar && distance ** 2 >= LEAST_SQUARES * rest.n * rest.variance) outlying = taken;
  }
  return ordered.slice(0, outlying);
}

/** Groups keep no histogram, but one that holds an outlier stands out by about its size. */
function groupsWithout(groups: Map<number, Group>, outliers: readonly Bin[], rest: Moments): Map<number, Group> {
  const n = valuesIn(outliers);
  const excess = (group: Group): number => Math.abs(group.sum - group.n * rest.mean);
  const holders = [...groups]
    .filter(([, group]) => excess(group) >= Math.abs(outliers.at(-1)!.mean - rest.mean) / 2)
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

/** The sample without the few values that would decide any test, or the sample itself if it has none. */
export function withoutOutliers(sample: Sample, tally: Tally, signal: Signal): Sample {
  if (signal.kind === 'rate' || sample.n < LEAST_VALUES) return sample;
  const bins = binsOf(tally, signal);
  if (bins.length < 2 || bins.some(({ n }) => n < 0)) return sample;
  const outliers = outlyingBins(bins, signal);
  if (outliers.length === 0) return sample;
  const rest = momentsIn(bins.filter((bin) => !outliers.includes(bin)));
  if (!hasAllBinSums(tally)) {
    // One outlier has nearly all of the sum of squares, which gives its value. Several cannot be told apart.
    if (valuesIn(outliers) > 1) return sample;
    const scale = RESOLUTION[signal.unit];
    const square = sumOfSquares(tally) / scale ** 2 - rest.n * rest.mean ** 2 - (rest.n - 1) * rest.variance;
    outliers[0]!.mean = Math.sign(outliers[0]!.mean) * Math.sqrt(Math.max(0, square));
    rest.mean = (tally.sum / scale - outliers[0]!.mean) / rest.n;
  }
  return {
    ...sample,
    ...rest,
    users: groupsWithout(sample.users, outliers, rest),
    conversations: groupsWithout(sample.conversations, outliers, rest),
    slices: groupsWithout(sample.slices, outliers, rest),
  };
}
