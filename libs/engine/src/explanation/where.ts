import { type Fingerprint, isHash, isLabelKey, type Segment, WITHHELD } from '@agentdrift/contracts';
import { THREE_SIGMA } from '../comparison/findings.js';
import { formatValue } from '../comparison/wording.js';
import { groupBy, sampleMoments, sum } from '../stats/sample.js';
import { type Moments, twoMeans, twoProportions } from '../stats/two-sample.js';
import { own } from '../summary/usage.js';
import { type Feature, valuesOf } from './features.js';
import { mayBeNamed } from './naming.js';

type Runs = readonly Fingerprint[];

/** The runs on both sides, by their value of one field. */
interface Split {
  source: Segment['source'];
  field: string;
  before: Map<string | undefined, Fingerprint[]>;
  after: Map<string | undefined, Fingerprint[]>;
}

const MAX_VALUES = 100;
const MIN_RUNS = 5;
/** A change counts as confined to a segment if the other runs moved by at most this fraction of the segment's move. */
const MAX_SPILLOVER = 0.25;
/** The fraction of a change that a shift in traffic must explain: in any case, or when what remains is within noise. */
const EXPLAINED = { outright: 0.85, withinNoise: 0.6 };
const MAX_UNSEEN_SHARE = 0.1;

const momentsIn = (runs: Runs, feature: Feature): Moments => sampleMoments(valuesOf(runs, feature));
const all = (groups: Split['before']): Fingerprint[] => [...groups.values()].flat();
const squaredError = ({ variance, n }: Moments): number => variance / n;

function splitsOf(before: Runs, after: Runs): Split[] {
  return (['versions', 'metadata'] as const).flatMap((source) =>
    [...new Set(after.flatMap((run) => Object.keys(run[source])))].sort().flatMap((field) => {
      if (source === 'metadata' && (!isLabelKey(field) || isHash(field))) return [];
      const valueOf = (run: Fingerprint): string | undefined => own(run[source], field);
      const split = { source, field, before: groupBy(before, valueOf), after: groupBy(after, valueOf) };
      return split.after.size <= MAX_VALUES ? [split] : [];
    }),
  );
}

function isNamed({ source, field, before, after }: Split, value: string): boolean {
  return source === 'versions' || mayBeNamed(field, value, [...(before.get(value) ?? []), ...after.get(value)!]);
}

function segmentOf(split: Split, value: string, mixOnly: boolean): Segment {
  const { source, field } = split;
  const named = isNamed(split, value);
  const subject = named ? `${field} ${value}` : `one value of ${field}`;
  const [baseline, current] = [split.before, split.after].map(
    (groups) => (groups.get(value)?.length ?? 0) / all(groups).length,
  ) as [number, number];
  const summary = mixOnly
    ? `The mix of traffic moved, not the behaviour within it: ${subject} went from ${formatValue(baseline, 'share')} to ${formatValue(current, 'share')} of runs.`
    : `The change is in ${subject}, which has ${formatValue(current, 'share')} of runs.`;
  return {
    source,
    field,
    value: named ? value : WITHHELD,
    baseline_share: baseline,
    current_share: current,
    mix_only: mixOnly,
    summary,
  };
}

/**
 * Whether the change is only a shift in traffic: each value's old mean, weighted by its new share, predicts the new
 * mean.
 */
function mixAccountsFor(split: Split, feature: Feature): boolean {
  const now = momentsIn(all(split.after), feature);
  const moved = Math.abs(now.mean - momentsIn(all(split.before), feature).mean);
  const pairs = [...split.after]
    .map(([value, runs]) => ({ a: momentsIn(split.before.get(value) ?? [], feature), b: momentsIn(runs, feature) }))
    .filter(({ a, b }) => a.n > 1 && b.n > 0);
  const covered = sum(pairs.map(({ b }) => b.n));
  if (covered === 0 || covered < (1 - MAX_UNSEEN_SHARE) * now.n) return false;
  const predicted = sum(pairs.map(({ a, b }) => (b.n / covered) * a.mean));
  const error = Math.sqrt(sum(pairs.map(({ a, b }) => (b.n / covered) ** 2 * (squaredError(a) + squaredError(b)))));
  const remainder = Math.abs(now.mean - predicted);
  return remainder <= (1 - (remainder < 3 * error ? EXPLAINED.withinNoise : EXPLAINED.outright)) * moved;
}

function mixShift(split: Split, features: readonly Feature[]): Segment | undefined {
  const [runsBefore, runsAfter] = [all(split.before).length, all(split.after).length];
  const [grown] = [...split.after]
    .flatMap(([value, { length }]) => {
      const a = { hits: split.before.get(value)?.length ?? 0, n: runsBefore };
      return value === undefined ? [] : [{ value, ...twoProportions(a, { hits: length, n: runsAfter }) }];
    })
    .sort((x, y) => y.statistic - x.statistic);
  const shifted = grown && grown.p <= THREE_SIGMA && features.every((feature) => mixAccountsFor(split, feature));
  return shifted ? segmentOf(split, grown.value, true) : undefined;
}

/** The field's values whose runs changed while the other runs did not, each with the z-score of that difference. */
function changedSegments(split: Split, feature: Feature): { split: Split; value: string; z: number }[] {
  const values = (groups: Split['before']): [string | undefined, number[]][] =>
    [...groups].map(([value, runs]) => [value, valuesOf(runs, feature)]);
  const [before, after] = [values(split.before), values(split.after)];
  const others = (side: typeof before, value: string): Moments =>
    sampleMoments(side.flatMap(([other, numbers]) => (other === value ? [] : numbers)));
  return after.flatMap(([value, numbers]) => {
    if (value === undefined || numbers.length < MIN_RUNS) return [];
    const [restBefore, restAfter, inside] = [others(before, value), others(after, value), sampleMoments(numbers)];
    if (restBefore.n < MIN_RUNS || restAfter.n < MIN_RUNS) return [];
    const past = momentsIn(split.before.get(value) ?? [], feature);
    // A value with too little history, such as a canary's, is compared with the other values' earlier runs.
    const reference = past.n >= MIN_RUNS ? past : restBefore;
    const move = inside.mean - reference.mean;
    const spillover = restAfter.mean - restBefore.mean;
    if (
      Math.abs(spillover) > MAX_SPILLOVER * Math.abs(move) ||
      twoMeans(reference, inside).p > THREE_SIGMA / after.length
    )
      return [];
    const z =
      Math.abs(move - spillover) /
      Math.sqrt(sum([inside, reference, restBefore, restAfter].map(squaredError)) + Number.EPSILON * move ** 2);
    return z >= 3 ? [{ split, value, z }] : [];
  });
}

/** Prefers a segment whose value may be shown to one whose value is withheld. */
const firstNamed = (segments: readonly Segment[]): Segment | undefined =>
  segments.find(({ value }) => value !== WITHHELD) ?? segments[0];

/**
 * The version or metadata value to which the change is confined, or whose growing share of traffic explains all of it.
 * A metadata value that may be personal is withheld.
 */
export function whereChanged(
  before: Runs,
  after: Runs,
  features: readonly Feature[],
  segmentBy?: string | null,
): Segment | null {
  const [lead] = features;
  if (!lead || before.length === 0) return null;
  const splits = splitsOf(before, after);
  const isChosen = ({ field }: Split): boolean => segmentBy === field;
  for (const group of [splits.filter(isChosen), splits.filter((split) => !isChosen(split))]) {
    // More traffic on a version that behaves differently is a release, not a shift of mix.
    const mixes = group.filter((split) => split.source === 'metadata' || isChosen(split));
    const shift = firstNamed(mixes.flatMap((split) => mixShift(split, features) ?? []));
    if (shift) return shift;
    const changed = group.flatMap((split) => changedSegments(split, lead)).sort((a, b) => b.z - a.z);
    const best = firstNamed(changed.map(({ split, value }) => segmentOf(split, value, false)));
    if (best) return best;
  }
  return null;
}
