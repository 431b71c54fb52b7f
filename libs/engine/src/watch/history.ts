import { DAY_MS, type Fingerprint } from '@agentdrift/contracts';
import { type PackedRuns, packRuns, PAGE_RUNS, unpackRuns } from './packing.js';
import { Releases, type ReleasesState } from './releases.js';
import { Rhythm, type RhythmState } from './rhythm.js';
import { scatter } from './sampler.js';
import { readRow, type Row, type WeightedRun } from './series.js';
import { withoutRarities } from './rarities.js';
import { Track } from './track.js';
import { Wander, type WanderState } from './wander.js';
import { GROUPINGS, UnitIndex, weightOf } from './units.js';

/** This many of the latest runs are all kept, and half as many older ones. It bounds the cost of a look. */
export const RECENT_RUNS = 1250;
export const MEMORY_MS = 30 * DAY_MS;
const COMPACT_EVERY_RUNS = 2 * PAGE_RUNS;

export interface HistoryState {
  judged: number;
  recent: PackedRuns;
  frozen: PackedRuns | null;
  rhythm: RhythmState;
  wander: WanderState;
  releases: ReleasesState;
}

export const unpackRows = (pages: PackedRuns): Row[] => unpackRuns(pages).map(readRow);

/** Gives runs in order the weights that a watch would have given them. */
export function weighed(runs: readonly Fingerprint[]): WeightedRun[] {
  const units = GROUPINGS.map((grouping) => new UnitIndex(grouping));
  return runs.map((run, place) => {
    const weight = weightOf(run, [units]);
    for (const index of units) index.push(run);
    return { run, place, weight };
  });
}

/** The latest `whole` rows, after a sample of the others in which each doubling of age has as many. */
function thinned(rows: readonly Row[], whole: number): Row[] {
  if (rows.length <= whole) return [...rows];
  const latest = rows.at(-1)!;
  const old = rows.slice(0, -whole).filter(({ run }) => latest.run.started_at - run.started_at < MEMORY_MS);
  const rank = ({ place }: Row): number => scatter(place) * (latest.place - place);
  const limit = Float64Array.from(old, rank).sort()[RECENT_RUNS / 2] ?? Infinity;
  return [...old.filter((row) => rank(row) < limit), ...rows.slice(-whole)];
}

/** What the watch remembers of an agent's runs. */
export class History {
  /** How many runs it has been given. */
  judged: number;
  /** The runs of the present behaviour: during a change, those since its onset. */
  recent: Track;
  /** During a change, the runs from before it. */
  frozen: Track | null;
  readonly rhythm: Rhythm;
  readonly wander: Wander;
  readonly releases: Releases;

  constructor(state?: HistoryState) {
    this.judged = state?.judged ?? 0;
    this.recent = new Track(state && unpackRows(state.recent), COMPACT_EVERY_RUNS);
    this.frozen = state?.frozen ? new Track(unpackRows(state.frozen)) : null;
    this.rhythm = new Rhythm(state?.rhythm);
    this.wander = new Wander(state?.wander);
    this.releases = new Releases(state?.releases);
  }

  save(): HistoryState {
    return {
      judged: this.judged,
      recent: packRuns(this.recent.rows),
      frozen: this.frozen && packRuns(this.frozen.rows),
      rhythm: this.rhythm.save(),
      wander: this.wander.save(),
      releases: this.releases.save(),
    };
  }

  /** `keptKey` is the metadata key that must stay on the runs, however many values it has. */
  add(run: Fingerprint, keptKey: string | null): Row {
    if (this.judged % COMPACT_EVERY_RUNS === 0) this.compact(keptKey);
    const weight = weightOf(run, this.frozen ? [this.frozen.units, this.recent.units] : [this.recent.units]);
    const row = readRow({ run, place: this.judged++, weight });
    this.recent.push(row);
    this.rhythm.add(row);
    this.wander.add(this.recent, this.rhythm);
    this.releases.add(row);
    return row;
  }

  /** Sets the runs before a change apart from those since. */
  divide(before: readonly Row[], since: readonly Row[]): void {
    this.frozen = new Track(thinned(before, RECENT_RUNS / 2));
    this.recent = new Track(since);
  }

  /** Goes on from these rows as the normal behaviour. */
  restart(rows: readonly Row[]): void {
    this.frozen = null;
    this.recent = new Track(rows);
    this.releases.settle(this.judged);
  }

  private compact(keptKey: string | null): void {
    const { rows } = this.recent;
    const start = this.recent.indexOf(this.judged - COMPACT_EVERY_RUNS);
    const slim = [...rows.slice(0, start), ...withoutRarities(rows.slice(start), keptKey)];
    this.recent = new Track(this.frozen ? slim.slice(-RECENT_RUNS) : thinned(slim, RECENT_RUNS), COMPACT_EVERY_RUNS);
  }
}
