import type { Fingerprint, VersionChange } from '@agentdrift/contracts';
import { changePoint, type ChangePoint } from '../explanation/onset.js';
import { versionChanges } from '../explanation/version-changes.js';
import { type Channel, isYesOrNo, ONE, type Row, scoreOf } from './channels.js';
import { roughEvidence } from './evidence.js';
import { type Contrast, LEAST_RECORDED_RUNS } from './judge.js';
import { hasLabel, type Label } from './releases.js';
import { CANARY_SHARE } from './search.js';
import { meanOf, pooledVariance, rowsOf, type Slice, sumsOf, Track } from './track.js';

const CONTEXT_RUNS = 60;
/** A change is far likelier to begin with a release than at any one other run, which is worth this much evidence. */
const RELEASE_ODDS = 6;
const RELEASE_SLACK_RUNS = 3;
const LEAST_MODEL_SHARE = 0.1;

/** A change's place among a history's rows, and the version changes that coincide with it. */
export interface Located extends ChangePoint {
  changes: VersionChange[];
  canary: Label | null;
}

const runsOf = (rows: readonly Row[]): Fingerprint[] => rows.map(({ run }) => run);

/** The best split near the start of `current`, which is a slice of `history`. */
export function splitOf(channels: readonly Channel[], { baseline, current }: Contrast, history: Slice): ChangePoint {
  const reach = Math.max(CONTEXT_RUNS, 2 * (current.to - current.from));
  const from = Math.max(history.from, current.from - reach);
  const reference = baseline.track === history.track ? [] : rowsOf(baseline).slice(-reach);
  const rows = [...reference, ...history.track.rows.slice(from, current.to)];
  const rowOf = new Map(rows.map((row) => [row.run, row]));
  const features = channels.map((channel) => (run: Fingerprint) => {
    const score = scoreOf(channel, rowOf.get(run)!);
    return Number.isNaN(score) ? null : isYesOrNo(channel) ? score / ONE : score;
  });
  const point = changePoint(runsOf(rows), features);
  const inHistory = (at: number | undefined): number =>
    at === undefined
      ? current.from
      : Math.max(from, Math.min(current.to - LEAST_RECORDED_RUNS, from + at - reference.length));
  return { index: inHistory(point?.index), earliest: inHistory(point?.earliest), latest: inHistory(point?.latest) };
}

const stepEvidence = (channel: Channel, track: Track, start: number): number =>
  roughEvidence(channel, track.sums(channel, 0, start), track.sums(channel, start, track.length));

/** For a level that is flat up to `start` and then climbs steadily. */
function rampEvidence(channel: Channel, track: Track, start: number): number {
  let [sumX, sumXX, sumXY] = [0, 0, 0];
  for (let x = 1; start + x <= track.length; x++) {
    const y = scoreOf(channel, track.rows[start + x - 1]!);
    if (!Number.isNaN(y)) {
      sumX += x;
      sumXX += x * x;
      sumXY += x * y;
    }
  }
  const all = sumsOf(channel, track.slice());
  return (sumXY - sumX * meanOf(all)) ** 2 / (sumXX - sumX ** 2 / all.n) / (2 * pooledVariance(all, all));
}

/** A rare model, or a rare mix of models, is a fallback rather than a release. */
function changesAt({ rows }: Track, index: number): VersionChange[] {
  return versionChanges(runsOf(rows.slice(0, index)), runsOf(rows.slice(index))).filter(
    ({ field, share }) => field !== 'model' || share! >= LEAST_MODEL_SHARE,
  );
}

/** The version whose few runs hold the change, while the runs beside them have not moved. */
function canaryAmong(changes: readonly VersionChange[], channel: Channel, track: Track, index: number): Label | null {
  const usual = meanOf(track.sums(channel, 0, index));
  const move = meanOf(track.sums(channel, index, track.length)) - usual;
  const labels = changes.filter(({ share }) => share! < CANARY_SHARE).map(({ field, to }) => ({ field, value: to }));
  const holds = (label: Label): boolean => {
    const others = new Track(track.rows.slice(index).filter((row) => !hasLabel(row, label)));
    return (meanOf(sumsOf(channel, others.slice())) - usual) / move < 0.5;
  };
  return labels.find(holds) ?? null;
}

/**
 * Adds the version changes that coincide with a split of `rows`: those in its range, and those from which a step or a
 * ramp fits nearly as well. `reference` is the baseline, where the rows do not begin with it.
 */
export function withReleases(
  split: ChangePoint,
  channel: Channel,
  rows: readonly Row[],
  reference: readonly Row[] = [],
): Located {
  const track = new Track([...reference, ...rows]);
  const offset = reference.length;
  const least = stepEvidence(channel, track, offset + split.index) - RELEASE_ODDS;
  const inRange = (at: number): boolean =>
    at >= split.earliest - RELEASE_SLACK_RUNS && at <= split.latest + RELEASE_SLACK_RUNS;
  const fitsStep = (at: number): boolean => inRange(at) || stepEvidence(channel, track, offset + at) >= least;
  const fitsRamp = (at: number): boolean =>
    at < split.index && !isYesOrNo(channel) && rampEvidence(channel, track, offset + at) >= least;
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
    canary: canaryAmong(changes, channel, track, offset + index),
  };
}

/** Where the channels, of which the first leads, changed in a history. */
export function locate(channels: readonly Channel[], contrast: Contrast, history: Slice): Located {
  const { from, track } = history;
  const shifted = (point: ChangePoint, by: number): ChangePoint => ({
    index: point.index + by,
    earliest: point.earliest + by,
    latest: point.latest + by,
  });
  const split = shifted(splitOf(channels, contrast, history), -from);
  const reference = contrast.baseline.track === track ? [] : rowsOf(contrast.baseline);
  const located = withReleases(split, channels[0]!, rowsOf(history), reference);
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
