import type { Fingerprint, VersionChange } from '@agentdrift/contracts';
import { changePoint } from '../explanation/onset.js';
import { versionChanges } from '../explanation/version-changes.js';
import { type Channel, isYesOrNo, ONE, type Row, scoreOf } from './channels.js';
import { roughEvidence } from './evidence.js';
import { Contrast, type Judge, LEAST_RECORDED_RUNS } from './judge.js';
import { hasLabel, type Label } from './releases.js';
import { CANARY_SHARE, type Change } from './search.js';
import { meanOf, rowsOf, type Slice, sumsOf, Track } from './track.js';

const SUPPORTING_EVIDENCE = 8;
const MOST_CHANNELS = 3;
const CONTEXT_RUNS = 60;
/** A ramp that began with a release fits a step at the release about this well, compared with the best step. */
const RELEASE_FIT = 0.6;
const RELEASE_SLACK_RUNS = 3;
const LEAST_MODEL_SHARE = 0.1;

/** Indexes into a history: of the first changed run, and of the range that it may lie in. */
export interface Split {
  index: number;
  earliest: number;
  latest: number;
}

export interface Located extends Split {
  changes: VersionChange[];
  canary: Label | null;
}

const runsOf = (rows: readonly Row[]): Fingerprint[] => rows.map(({ run }) => run);

/** The best split near the start of `current`, which is a slice of `history`. */
export function splitOf(channels: readonly Channel[], { baseline, current }: Contrast, history: Slice): Split {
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
  const place = (at: number | undefined): number =>
    at === undefined
      ? current.from
      : Math.max(from, Math.min(current.to - LEAST_RECORDED_RUNS, from + at - reference.length));
  return { index: place(point?.index), earliest: place(point?.earliest), latest: place(point?.latest) };
}

function changesAt(index: number, history: Slice, baseline: Slice): VersionChange[] {
  const { rows } = history.track;
  const before = [...(baseline.track === history.track ? [] : rowsOf(baseline)), ...rows.slice(history.from, index)];
  return versionChanges(runsOf(before), runsOf(rows.slice(index))).filter(
    ({ field, share }) => field !== 'model' || share! >= LEAST_MODEL_SHARE,
  );
}

/** The version whose few runs hold the change. */
function canaryAmong(
  changes: readonly VersionChange[],
  { channel, contrast, move }: Change,
  rows: Row[],
): Label | null {
  const usual = meanOf(sumsOf(channel, contrast.baseline));
  const holder = changes.find(({ field, to, share }) => {
    if (share! >= CANARY_SHARE) return false;
    const others = new Track(rows.filter((row) => !hasLabel(row, { field, value: to })));
    return (meanOf(sumsOf(channel, others.slice())) - usual) / move < 0.5;
  });
  return holder ? { field: holder.field, value: holder.to } : null;
}

/** When a change began, and which version changes coincide with that. */
export function locate(change: Change, history: Slice, judge: Judge): Located {
  const { channel, contrast, canary } = change;
  const { track } = history;
  if (canary) {
    const index = track.rows.indexOf(contrast.current.track.rows[0]!);
    const [before, after] = [runsOf(rowsOf(contrast.baseline)), runsOf(contrast.current.track.rows)];
    const share = after.length / (track.length - index);
    const changes = versionChanges(before, after).map((found) => ({ ...found, share: found.share! * share }));
    return { index, earliest: index, latest: index, changes, canary };
  }
  const others = judge.shifts(contrast, SUPPORTING_EVIDENCE).filter((shift) => shift.channel.key !== channel.key);
  const split = splitOf(
    [channel, ...others.slice(0, MOST_CHANNELS - 1).map((shift) => shift.channel)],
    contrast,
    history,
  );
  const fitAt = (index: number): number => {
    const baseline = contrast.baseline.track === track ? track.slice(history.from, index) : contrast.baseline;
    return roughEvidence(channel, sumsOf(channel, baseline), sumsOf(channel, track.slice(index)));
  };
  const inRange = (index: number): boolean =>
    index >= split.earliest - RELEASE_SLACK_RUNS && index <= split.latest + RELEASE_SLACK_RUNS;
  const coinciding = changesAt(split.index, history, contrast.baseline)
    .map((found) => ({ found, at: Math.max(history.from, split.index + found.runs_from_onset!) }))
    .filter(({ at }) => inRange(at) || (at < split.index && fitAt(at) >= RELEASE_FIT * fitAt(split.index)));
  const [nearest] = coinciding;
  if (!nearest) return { ...split, changes: [], canary: null };

  // A release within the range is a better estimate than the runs alone can give.
  const index = inRange(nearest.at) ? nearest.at : split.index;
  const retimed = index === split.index ? [] : changesAt(index, history, contrast.baseline);
  const changes = coinciding.map(({ found }) => retimed.find(({ field }) => field === found.field) ?? found);
  return {
    index,
    earliest: Math.min(split.earliest, nearest.at),
    latest: Math.max(split.latest, index),
    changes,
    canary: canaryAmong(changes, change, track.rows.slice(index)),
  };
}
