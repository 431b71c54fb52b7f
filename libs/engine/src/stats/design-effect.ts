import { sum } from './sample.js';
import type { Moments } from './two-sample.js';

/** The values of some runs that resemble each other. */
export interface Group {
  n: number;
  sum: number;
}

/** By key. The groups need not hold all of a sample's values. */
export type GroupMap = ReadonlyMap<number, Group>;

export interface GroupedSample extends Moments {
  groups: GroupMap;
}

/**
 * The correlation within a group that weights are chosen for. Recorded conversations start at about this.
 * A wrong guess costs power and not validity, since the variance is measured afterwards.
 */
const WORKING_CORRELATION = 0.05;
/** The |z| at which a variance from few groups is made as safe as a known one. No test is more lenient. */
const REFERENCE_Z = 3;

const total = (groups: GroupMap, read: (group: Group) => number): number => sum([...groups.values()].map(read));
export const valuesIn = (groups: GroupMap): number => total(groups, ({ n }) => n);
const squaredSizes = (groups: GroupMap): number => total(groups, ({ n }) => n * n);
export const keysOf = (a: GroupMap, b: GroupMap): number[] => [...new Set([...a.keys(), ...b.keys()])];

/** The number of equal groups that would measure a mean as well as these (Kish, 1965). */
export const effectiveGroups = (groups: GroupMap): number => valuesIn(groups) ** 2 / squaredSizes(groups) || 0;

/** The cosine between the groups' sizes on two sides: 1 when they have the same shares, 0 when none is on both. */
export function likeness(a: GroupMap, b: GroupMap): number {
  const shared = sum([...a].map(([key, { n }]) => n * (b.get(key)?.n ?? 0)));
  return shared && shared / Math.sqrt(squaredSizes(a) * squaredSizes(b));
}

/** How far a group pulls the mean from where the other values put it. NaN if there are no others. */
export const pullOf = ({ n, mean }: Moments, group: Group | undefined): number =>
  !group ? 0 : group.n < n * (1 - 1e-9) ? (group.sum - group.n * mean) / (n - group.n) : NaN;

/** Weighs each group by the independent values that it is worth, so that a large one does not decide the mean. */
export function reweighed({ n, mean, variance }: Moments, groups: GroupMap): GroupedSample {
  const worth = (group: Group): number => group.n / (1 + (group.n - 1) * WORKING_CORRELATION);
  const scale = valuesIn(groups) / total(groups, worth);
  const weighed = new Map<number, Group>();
  for (const [key, group] of groups) {
    const weight = scale * worth(group);
    weighed.set(key, { n: weight, sum: (weight * group.sum) / group.n });
  }
  const moved = total(weighed, (group) => group.sum) - total(groups, (group) => group.sum);
  return { n, mean: mean + moved / n, variance, groups: weighed };
}

/** The logarithm of a positive mean, with the variance and the groups of its linear approximation. */
export function logarithmOf({ n, mean, variance, groups }: GroupedSample): GroupedSample {
  const log = Math.log(mean);
  const linear = (group: Group): Group => ({ n: group.n, sum: group.n * (log - 1) + group.sum / mean });
  return {
    n,
    mean: log,
    variance: variance / mean ** 2,
    groups: new Map([...groups].map(([key, group]) => [key, linear(group)])),
  };
}

/** The delete-a-group jackknife (Kott, 2001), from how far each group pulls the estimate. */
export const jackknife = (pulls: readonly number[]): number =>
  (sum(pulls.map((pull) => pull * pull)) * (pulls.length - 1)) / pulls.length;

/** The degrees of freedom of a jackknife over two sides, by Satterthwaite's rule on the groups' sizes. */
function degreesOf(a: GroupMap, b: GroupMap): number {
  const counts = [a, b].map(effectiveGroups).filter((count) => count > 0);
  const spread = sum(counts.map((count) => 1 / (count * count * Math.max(0, count - 1))));
  return Math.min(sum(counts.map((count) => 1 / count)) ** 2 / spread, keysOf(a, b).length - 1);
}

/**
 * A variance that rests on few groups is itself uncertain. Multiplied by this, (t / z)², it can be treated as known
 * (Korn and Graubard, 1998). Student's t is by Wallace's approximation (1959).
 */
export function fewGroupsFactor(degrees: number): number {
  if (!(degrees >= 1)) return Infinity;
  const z = (REFERENCE_Z * (8 * degrees + 3)) / (8 * degrees + 1);
  return (degrees * Math.expm1((z * z) / degrees)) / REFERENCE_Z ** 2;
}

/** What the values in groups would add to the variance of the mean, if they were independent. */
export const independentPart = ({ n, variance, groups }: GroupedSample): number =>
  (variance * valuesIn(groups)) / n ** 2;

/**
 * How many times larger the variance of `b.mean - a.mean` is than if all values were independent: at least 1, and
 * infinite when a side is one group. Values in no group are taken to resemble each other as the others do. A group is
 * deleted from both sides at once, so what sets a user apart on both sides alike is no noise.
 */
export function groupsDesignEffect(a: GroupedSample, b: GroupedSample): number {
  const factor = fewGroupsFactor(degreesOf(a.groups, b.groups));
  const pulls = keysOf(a.groups, b.groups).map((key) => pullOf(b, b.groups.get(key)) - pullOf(a, a.groups.get(key)));
  const independent = independentPart(a) + independentPart(b);
  if (factor === Infinity || independent === 0) return factor;
  return Math.max(1, (factor * jackknife(pulls)) / independent);
}
