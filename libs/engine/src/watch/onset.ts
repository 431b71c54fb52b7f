import type { Fingerprint, VersionChange } from '@agentdrift/contracts';
import { changePoint, type ChangePoint } from '../explanation/onset.js';
import { versionChanges } from '../explanation/version-changes.js';
import { SUPPORTING_EVIDENCE } from './budget.js';
import { type ChangeTest, MIN_RECORDED_RUNS } from './change-test.js';
import { roughEvidence } from './evidence.js';
import { CANARY_SHARE, hasLabel, type Label } from './releases.js';
import { isYesOrNo, type Row, scoreOf, type Series } from './series.js';
import { type Contrast, momentsOf, rowsOf, type Slice, sliceOf, Track } from './track.js';

/** The onset is looked for among at least this many runs before the window that showed the change. */
const CONTEXT_RUNS = 60;
/** A model in fewer of the runs than this is a fallback rather than a release. */
const MIN_MODEL_SHARE = 0.1;

/** A change's place among a history's rows, and the version changes that coincide with it. */
export interface Located extends ChangePoint {
  changes: VersionChange[];
  canary: Label | null;
}

export const runsOf = (rows: readonly Row[]): Fingerprint[] => rows.map(({ run }) => run);

/**
 * The best split near the start of `current`, which is a slice of `history`. Against a baseline from elsewhere, as a
 * pinned one is, the change may have begun anywhere in the history.
 */
export function splitOf(all: readonly Series[], { baseline, current }: Contrast, history: Slice): ChangePoint {
  const isElsewhere = baseline.track !== history.track;
  const reach = isElsewhere ? Infinity : Math.max(CONTEXT_RUNS, 2 * (current.to - current.from));
  const from = Math.max(history.from, current.from - reach);
  const reference = isElsewhere ? rowsOf(baseline) : [];
  const rows = [...reference, ...history.track.rows.slice(from, current.to)];
  const rowOf = new Map(rows.map((row) => [row.run, row]));
  const features = all.map((series) => (run: Fingerprint) => {
    const score = scoreOf(series, rowOf.get(run)!);
    return Number.isNaN(score) ? null : score;
  });
  const point = changePoint(
    runsOf(rows),
    features,
    rows.map(({ weight }) => weight),
  );
  const inHistory = (at: number | undefined): number =>
    at === undefined ? current.from : Math.max(from, Math.min(current.to - 1, from + at - reference.length));
  return { index: inHistory(point?.index), earliest: inHistory(point?.earliest), latest: inHistory(point?.latest) };
}

const stepEvidence = (series: Series, track: Track, start: number): number =>
  roughEvidence(series, track.moments(series, 0, start), track.moments(series, start, track.length));

/** For a level that is flat up to `start` and then climbs steadily. */
function rampEvidence(series: Series, track: Track, start: number): number {
  const [scores, { n, mean, variance }] = [track.scores(series), momentsOf(series, track.slice())];
  let [total, sumX, sumXX, sumXY] = [0, 0, 0, 0];
  track.rows.forEach(({ weight }, at) => {
    if (Number.isNaN(scores[at])) return;
    const x = Math.max(0, at - start + 1);
    total += weight;
    sumX += weight * x;
    sumXX += weight * x * x;
    sumXY += weight * x * (scores[at]! - mean);
  });
  return ((n / total) * sumXY ** 2) / (sumXX - sumX ** 2 / total) / (2 * variance);
}

function changesAt({ rows }: Track, index: number): VersionChange[] {
  return versionChanges(runsOf(rows.slice(0, index)), runsOf(rows.slice(index))).filter(
    ({ field, share }) => field !== 'model' || share! >= MIN_MODEL_SHARE,
  );
}

/** The version whose few runs hold the change, while the runs beside them have not moved. */
function canaryAmong(changes: readonly VersionChange[], series: Series, track: Track, index: number): Label | null {
  const usual = track.moments(series, 0, index).mean;
  const move = track.moments(series, index, track.length).mean - usual;
  const labels = changes.filter(({ share }) => share! < CANARY_SHARE).map(({ field, to }) => ({ field, value: to }));
  const holds = (label: Label): boolean => {
    const others = sliceOf(track.rows.slice(index).filter((row) => !hasLabel(row, label)));
    return (momentsOf(series, others).mean - usual) / move < 1 / 2;
  };
  return labels.find(holds) ?? null;
}

/**
 * Adds the version changes that coincide with a split of `rows`: those in its range, and those from which a step or a
 * ramp fits nearly as well. `reference` is the baseline, where the rows do not begin with it.
 */
export function withReleases(
  split: ChangePoint,
  series: Series,
  test: ChangeTest,
  rows: readonly Row[],
  reference: readonly Row[] = [],
): Located {
  const track = new Track([...reference, ...rows]);
  const offset = reference.length;
  // A change is far likelier to begin with a release than at any one other run, so a release may fit that much worse.
  const effect = test.designEffect(series, {
    baseline: track.slice(0, offset + split.index),
    current: track.slice(offset + split.index),
  });
  const least = stepEvidence(series, track, offset + split.index) - SUPPORTING_EVIDENCE * effect;
  const inRange = (at: number): boolean =>
    at > split.earliest - MIN_RECORDED_RUNS && at < split.latest + MIN_RECORDED_RUNS;
  const fitsStep = (at: number): boolean =>
    inRange(at) || stepEvidence(series, track, offset + at) >= Math.max(least, 1);
  const fitsRamp = (at: number): boolean =>
    at < split.index && !isYesOrNo(series) && rampEvidence(series, track, offset + at) >= Math.max(least, 1);
  const coinciding = changesAt(track, offset + split.index)
    .map((change) => ({ change, at: split.index + change.runs_from_onset! }))
    .filter(({ at }) => at >= 0 && (fitsStep(at) || fitsRamp(at)));
  if (coinciding.length === 0) return { ...split, changes: [], canary: null };

  // The release is a better estimate of the onset than the runs alone can give.
  const index = coinciding[0]!.at;
  const retimed = changesAt(track, offset + index);
  const changes = coinciding.map(({ change }) => retimed.find(({ field }) => field === change.field) ?? change);
  return {
    index,
    earliest: Math.min(split.earliest, index),
    latest: Math.max(split.latest, index),
    changes,
    canary: canaryAmong(changes, series, track, offset + index),
  };
}

/** Where some series, of which the first leads, changed in a history. */
export function locate(all: readonly Series[], contrast: Contrast, history: Slice, test: ChangeTest): Located {
  const { from, track } = history;
  const shifted = (point: ChangePoint, by: number): ChangePoint => ({
    index: point.index + by,
    earliest: point.earliest + by,
    latest: point.latest + by,
  });
  const split = shifted(splitOf(all, contrast, history), -from);
  const reference = contrast.baseline.track === track ? [] : rowsOf(contrast.baseline);
  const located = withReleases(split, all[0]!, test, rowsOf(history), reference);
  return { ...located, ...shifted(located, from) };
}

/** A change that was found within a canary's runs began with the first of them. */
export function locateCanary(canary: Label, { baseline, current }: Contrast, { track }: Slice): Located {
  const labelled = rowsOf(current);
  const index = track.rows.indexOf(labelled[0]!);
  const share = labelled.length / (track.length - index);
  const changes = versionChanges(runsOf(rowsOf(baseline)), runsOf(labelled));
  return {
    index,
    earliest: index,
    latest: index,
    changes: changes.map((change) => ({ ...change, share: change.share! * share })),
    canary,
  };
}
