import { DAY_MS, type Fingerprint } from '@agentdrift/contracts';
import { readRow, type Row } from './channels.js';
import { type PackedRuns, packRuns, PAGE_RUNS, type PlacedRun, unpackRows, unpackRuns } from './packing.js';
import { Releases, type ReleasesState } from './releases.js';
import { Rhythm, type RhythmState } from './rhythm.js';
import { scatter } from './sampler.js';
import { Track } from './track.js';

const RECENT_RUNS = { calm: 11 * PAGE_RUNS, drifting: 5 * PAGE_RUNS };
/** A run stays in the archive with a chance that falls as 1 / age, so each doubling of age keeps as many runs. */
const ARCHIVE_RUNS = 4 * PAGE_RUNS;
export const MEMORY_MS = 30 * DAY_MS;

export interface HistoryState {
  judged: number;
  recent: PackedRuns;
  archive: PackedRuns;
  rhythm: RhythmState;
  releases: ReleasesState;
}

function thinned(archive: readonly PlacedRun[], latest: Row): PlacedRun[] {
  const live = archive.filter(({ run }) => latest.run.started_at - run.started_at < MEMORY_MS);
  const rank = ({ place }: PlacedRun): number => scatter(place) * (latest.place - place);
  const limit = Float64Array.from(live, rank).sort()[ARCHIVE_RUNS] ?? Infinity;
  return live.filter((old) => rank(old) < limit);
}

/** What the watch remembers of an agent's runs. */
export class History {
  /** How many runs it has been given. */
  judged: number;
  /** The latest runs of the present behaviour: in an episode, those since the onset. */
  recent: Track;
  /** Older normal runs, ever thinner with age. */
  archive: PlacedRun[];
  readonly rhythm: Rhythm;
  readonly releases: Releases;

  constructor(state?: HistoryState) {
    this.judged = state?.judged ?? 0;
    this.recent = new Track(state && unpackRows(state.recent));
    this.archive = state ? unpackRuns(state.archive) : [];
    this.rhythm = new Rhythm(state?.rhythm);
    this.releases = new Releases(state?.releases);
  }

  save(): HistoryState {
    return {
      judged: this.judged,
      recent: packRuns(this.recent.rows),
      archive: packRuns(this.archive),
      rhythm: this.rhythm.save(),
      releases: this.releases.save(),
    };
  }

  add(run: Fingerprint, drifting: boolean): Row {
    const row = readRow(run, this.judged++);
    this.recent.push(row);
    this.rhythm.add(row);
    this.releases.add(row);
    const excess = this.recent.length - RECENT_RUNS[drifting ? 'drifting' : 'calm'];
    if (excess < PAGE_RUNS) return row;
    const dropped = this.recent.drop(excess);
    if (!drifting) this.archive = thinned([...this.archive, ...dropped], row);
    return row;
  }
}
