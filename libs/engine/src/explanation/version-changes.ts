import { type Fingerprint, isoTime, type VersionChange } from '@agentdrift/contracts';
import { THREE_SIGMA } from '../comparison/findings.js';
import { groupBy, sum } from '../stats/sample.js';
import { twoProportions } from '../stats/two-sample.js';
import { own } from '../summary/usage.js';
import { changePoint } from './onset.js';

/** A new value coincides with the onset if it first appears within this many of its own runs from it. */
const AT_ONSET_RUNS = 5;
/** A value that misses this many of its expected runs in a row was withdrawn, so its return counts as a rollback. */
const MIN_ABSENT_RUNS = 10;
/** How much a value that was there all along must gain in share, as when a canary is rolled out. */
const MIN_ROLLOUT = 0.25;
/**
 * A field with this many new values in the baseline changes all the time, so another may coincide with the onset by
 * chance.
 */
const ALWAYS_VARYING_VALUES = 3;
const COINCIDENCE = 0.1;
const RECENCY = 0.9;

/** A value's share rose at the run with index `at`, compared with the runs from index `since` up to it. */
interface ShareRise {
  since: number;
  at: number;
}

const countIn = (indexes: readonly number[], from: number, to: number): number =>
  indexes.filter((at) => at >= from && at < to).length;
const densityOf = (indexes: readonly number[]): number => indexes.length / (indexes.at(-1)! - indexes[0]! + 1);

function risesOf(indexes: readonly number[], runs: readonly Fingerprint[], onset: number): ShareRise[] {
  const density = densityOf(indexes);
  const rises = indexes.flatMap((at, nth) => {
    const since = (indexes[nth - 1] ?? -1) + 1;
    return nth === 0 || (at - since) * density >= MIN_ABSENT_RUNS ? [{ since, at }] : [];
  });
  const gain = countIn(indexes, onset, runs.length) / (runs.length - onset) - countIn(indexes, 0, onset) / onset;
  if (gain >= MIN_ROLLOUT && indexes[0]! < onset / 2) {
    const holders = new Set(indexes.map((at) => runs[at]));
    const rollout = changePoint(runs, [(run) => Number(holders.has(run))]);
    if (rollout) rises.push({ since: 0, at: rollout.index });
  }
  return rises.filter(({ at }) => at >= onset / 2);
}

function changeIn(field: string, runs: readonly Fingerprint[], onset: number): VersionChange | undefined {
  const values = [...groupBy(runs.keys(), (at) => own(runs[at]!.versions, field) ?? null)];

  function isBeyondChance(indexes: readonly number[], { since, at }: ShareRise): boolean {
    const earlier = { hits: countIn(indexes, since, at), n: at - since };
    // The run that marks the arrival was picked for having the value, so it is no evidence.
    const later = { hits: countIn(indexes, at + 1, runs.length), n: runs.length - at - 1 };
    if (earlier.n === 0 || later.hits === 0) return false;
    const tookOver = values.length === 2 && since === 0 && earlier.hits === 0 && later.hits === later.n;
    const { statistic, p } = twoProportions(earlier, later);
    return tookOver || (statistic > 0 && p <= THREE_SIGMA / values.length);
  }

  const [nearest] = values
    .flatMap(([to, indexes]) => {
      if (to === null || indexes.length < 2 || indexes.at(-1)! < onset) return [];
      const rises = risesOf(indexes, runs, onset).filter((rise) => isBeyondChance(indexes, rise));
      return rises.map(({ at }) => ({ to, indexes, at }));
    })
    .sort((a, b) => Math.abs(a.at - onset) - Math.abs(b.at - onset));
  if (!nearest) return undefined;

  const { to, indexes, at } = nearest;
  const offset = at - onset;
  const calm = { from: Math.min(at, onset) / 4, to: Math.min(at, onset) };
  const newValues = countIn(
    values.map(([, [first]]) => first!),
    calm.from,
    calm.to,
  );
  const chance = (newValues / (calm.to - calm.from)) * (2 * Math.abs(offset) + 1);
  if (newValues >= ALWAYS_VARYING_VALUES && chance > COINCIDENCE) return undefined;

  // The value that it replaced is the commonest one just before, which need not be the commonest of the baseline.
  const recencyWeight = (places: readonly number[]): number =>
    sum(places.map((place) => (place < at ? RECENCY ** (at - place) : 0)));
  const [from] = values.filter(([value]) => value !== to).sort((a, b) => recencyWeight(b[1]) - recencyWeight(a[1]))[0]!;
  const ownRuns = Math.abs(offset) * densityOf(indexes.filter((place) => place >= at));
  return {
    field,
    from,
    to,
    first_seen_at: isoTime(runs[at]!.started_at),
    timing: ownRuns <= AT_ONSET_RUNS ? 'at' : offset < 0 ? 'before' : 'after',
    runs_from_onset: offset,
    share: countIn(indexes, onset, runs.length) / (runs.length - onset),
  };
}

/**
 * The version fields that changed between the runs before an onset and those from it on, both in order; the nearest to
 * the onset comes first. A steady split between values is no change, nor is a field that keeps taking new ones.
 */
export function versionChanges(before: readonly Fingerprint[], after: readonly Fingerprint[]): VersionChange[] {
  if (before.length === 0) return [];
  const runs = [...before, ...after];
  return [...new Set(after.flatMap(({ versions }) => Object.keys(versions)))]
    .sort()
    .flatMap((field) => changeIn(field, runs, before.length) ?? [])
    .sort((a, b) => Math.abs(a.runs_from_onset!) - Math.abs(b.runs_from_onset!));
}
