import { type Fingerprint, foldIds, foldNames, watchSettingsSchema } from '@agentdrift/contracts';
import type { Drift, Mark } from '../episodes/drift.js';
import { Detector } from './detector.js';
import { weighed } from './history.js';
import { packPlain, packRuns } from './packing.js';
import { Rhythm } from './rhythm.js';
import { Sampler } from './sampler.js';
import { fromScore, readRow, seriesNamed, tailOf, type WeightedRun } from './series.js';
import { Track } from './track.js';
import { readRhythmV1, readRunsV1, V1_SCORE_SCALE, type WatchStateV1 } from './version-1.js';
import { Wander } from './wander.js';
import { STATE_VERSION, type WatchState } from './watch.js';

export type StoredWatch = WatchState | WatchStateV1;

function upgradeMark({ key, move }: Mark): Mark {
  const series = seriesNamed(key);
  const upgraded = { key, move: move / V1_SCORE_SCALE };
  if (series.kind === 'trait') return { ...upgraded, key: foldIds(key) };
  if (series.kind === 'measure') return upgraded;
  const from = fromScore(series.measure, series.from / V1_SCORE_SCALE);
  const whole = series.measure.signal.unit === 'usd' ? from : Math.ceil(from);
  return { ...upgraded, key: tailOf(series.measure, Number(whole.toPrecision(2))).key };
}

const upgradeDrift = (drift: Drift | null): Drift | null => drift && { ...drift, marks: drift.marks.map(upgradeMark) };

/** Runs that were judged before are not judged again, so what was reported stands, and nothing new opens for them. */
function fromVersion1(old: WatchStateV1, upgradeRun: (run: Fingerprint) => Fingerprint): WatchState {
  const { history, baselines, drift, episodes, thresholdFindings } = old.detector;
  const runsIn = (pages: WatchStateV1['tail']): Fingerprint[] =>
    readRunsV1(pages).map(({ run }) => foldNames(upgradeRun(run)));
  const rowsIn = (pages: WatchStateV1['tail']): WeightedRun[] => {
    const placed = readRunsV1(pages);
    return weighed(runsIn(pages)).map((row, at) => ({ ...row, place: placed[at]!.place }));
  };
  const rows = rowsIn([...history.archive, ...(baselines.frozen ?? []), ...history.recent]);
  const split = drift ? rows.length - readRunsV1(history.recent).length : 0;
  const [rhythm, wander, track] = [new Rhythm(readRhythmV1(history.rhythm)), new Wander(), new Track()];
  for (const row of rows) {
    track.push(readRow(row));
    wander.add(track, rhythm);
  }
  const settings = watchSettingsSchema.parse({});
  const detector = new Detector(settings, {
    history: {
      judged: history.judged,
      recent: packRuns(rows.slice(split)),
      frozen: drift && packRuns(rows.slice(0, split)),
      rhythm: rhythm.save(),
      wander: wander.save(),
      releases: history.releases,
    },
    baselines: {
      pin: baselines.pin && packRuns(rowsIn(baselines.pin)),
      earlier: baselines.earlier.map(({ leftAt, runs }) => ({ leftAt, runs: packRuns(rowsIn(runs)) })),
      acceptedField: baselines.acceptedField,
    },
    drift: upgradeDrift(drift),
    episodes,
    closeWindows: [],
    thresholdFindings,
    scoreEpisode: null,
  });
  const [sampler, tail] = [new Sampler(old.sampler), runsIn(old.tail)];
  for (const run of tail) {
    sampler.admits(run);
    detector.history.add(run, null);
  }
  detector.restate({ episodes: old.outcome.episodes, open: upgradeDrift(old.outcome.open) });
  detector.history.releases.settle(detector.history.judged);
  const last = tail.at(-1);
  return {
    version: STATE_VERSION,
    detector: detector.save(),
    sampler: sampler.save(),
    lastCommitted: last ? { started_at: last.started_at, run_id: last.run_id } : old.lastCommitted,
    tail: [],
    withheld: old.withheld && { since: old.withheld.since, runs: packPlain(runsIn(old.withheld.runs)) },
    sampledShare: old.sampledShare,
    reported: old.reported.filter(({ resolved }) => !resolved).map((reported) => ({ ...reported, digest: '' })),
    outcome: detector.outcome,
    openFindings: old.openFindings,
    lateScores: null,
  };
}

/** A stored watch in the present format. `upgradeRun` brings each run of an older format up to date. */
export function upgradeWatch(stored: StoredWatch, upgradeRun: (run: Fingerprint) => Fingerprint): WatchState {
  const version: number = stored.version ?? 1;
  if (version > STATE_VERSION)
    throw new Error(
      `This watch was stored in format ${version} by a newer release, and this one reads up to ${STATE_VERSION}`,
    );
  return stored.version === undefined ? fromVersion1(stored, upgradeRun) : stored;
}
