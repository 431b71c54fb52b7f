import { sum } from './sample.js';
import type { Moments } from './two-sample.js';

/** The count and the sum of the values in one cluster of runs: a group of users or conversations, or a time slice. */
export interface Group {
  n: number;
  sum: number;
}

/** Groups by key. Some of a sample's values may be in no group. */
export type GroupMap = ReadonlyMap<number, Group>;

export interface GroupedSample extends Moments {
  groups: GroupMap;
}

/**
 * The intraclass correlation that the weights assume, about the lowest seen in recorded conversations. A wrong guess
 * costs power but not validity, because the variance is estimated afterwards.
 */
const WORKING_CORRELATION = 0.05;
/** `smallSampleFactor` is exact at this |z|, which is the most lenient threshold that any test uses. */
const REFERENCE_Z = 3;

const total = (groups: GroupMap, read: (group: Group) => number): number => sum([...groups.values()].map(read));
export const valuesIn = (groups: GroupMap): number => total(groups, ({ n }) => n);
const squaredSizes = (groups: GroupMap): number => total(groups, ({ n }) => n * n);
export const keysOf = (a: GroupMap, b: GroupMap): number[] => [...new Set([...a.keys(), ...b.keys()])];

/** Kish's effective sample size (1965): the number of equal-sized groups that would estimate a mean as precisely. */
export const effectiveGroups = (groups: GroupMap): number => valuesIn(groups) ** 2 / squaredSizes(groups) || 0;

/** The cosine between the groups' sizes on two sides: 1 when they have the same shares, 0 when none is on both. */
export function cosineSimilarity(a: GroupMap, b: GroupMap): number {
  const shared = sum([...a].map(([key, { n }]) => n * (b.get(key)?.n ?? 0)));
  return shared && shared / Math.sqrt(squaredSizes(a) * squaredSizes(b));
}

/** A group's influence: the sample's mean minus its mean without that group. NaN if the group is the whole sample. */
export const influenceOf = ({ n, mean }: Moments, group: Group | undefined): number =>
  !group ? 0 : group.n < n * (1 - 1e-9) ? (group.sum - group.n * mean) / (n - group.n) : NaN;

/** Weights each group by its effective sample size, so that one large group does not decide the mean. */
export function reweighted({ n, mean, variance }: Moments, groups: GroupMap): GroupedSample {
  const effectiveSize = (group: Group): number => group.n / (1 + (group.n - 1) * WORKING_CORRELATION);
  const scale = valuesIn(groups) / total(groups, effectiveSize);
  const weighted = new Map<number, Group>();
  for (const [key, group] of groups) {
    const weight = scale * effectiveSize(group);
    weighted.set(key, { n: weight, sum: (weight * group.sum) / group.n });
  }
  const moved = total(weighted, (group) => group.sum) - total(groups, (group) => group.sum);
  return { n, mean: mean + moved / n, variance, groups: weighted };
}

/** The logarithm of a positive mean. Its variance and groups are by the delta method. */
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

/** The delete-a-group jackknife variance (Kott, 2001), from each group's influence on the estimate. */
export const jackknife = (influences: readonly number[]): number =>
  (sum(influences.map((influence) => influence * influence)) * (influences.length - 1)) / influences.length;

/** The degrees of freedom of a jackknife over two sides, by Satterthwaite's rule on the groups' sizes. */
function degreesOf(a: GroupMap, b: GroupMap): number {
  const counts = [a, b].map(effectiveGroups).filter((count) => count > 0);
  const spread = sum(counts.map((count) => 1 / (count * count * Math.max(0, count - 1))));
  return Math.min(sum(counts.map((count) => 1 / count)) ** 2 / spread, keysOf(a, b).length - 1);
}

/**
 * A variance estimated from few groups is itself uncertain. Multiplied by this factor, (t / z)², it can be treated as
 * known (Korn and Graubard, 1998). The t quantile is by Wallace's approximation (1959).
 */
export function smallSampleFactor(degrees: number): number {
  if (!(degrees >= 1)) return Infinity;
  const z = (REFERENCE_Z * (8 * degrees + 3)) / (8 * degrees + 1);
  return (degrees * Math.expm1((z * z) / degrees)) / REFERENCE_Z ** 2;
}

/** What the values in groups would add to the variance of the mean, if they were independent. */
export const varianceIfIndependent = ({ n, variance, groups }: GroupedSample): number =>
  (variance * valuesIn(groups)) / n ** 2;

/**
 * How many times larger the variance of `b.mean - a.mean` is than if all values were independent: at least 1, and
 * infinite when a side is a single group. Ungrouped values are assumed to be as correlated as the grouped ones. The
 * jackknife deletes a group from both sides at once, so a user who is equally unusual on both adds no variance.
 */
export function groupsDesignEffect(a: GroupedSample, b: GroupedSample): number {
  const factor = smallSampleFactor(degreesOf(a.groups, b.groups));
  const influences = keysOf(a.groups, b.groups).map(
    (key) => influenceOf(b, b.groups.get(key)) - influenceOf(a, a.groups.get(key)),
  );
  const independent = varianceIfIndependent(a) + varianceIfIndependent(b);
  if (factor === Infinity || independent === 0) return factor;
  return Math.max(1, (factor * jackknife(influences)) / independent);
}
