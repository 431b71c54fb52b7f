import { type Finding, isoTime, type Onset, type Resolution, type VersionChange } from '@agentdrift/contracts';
import { type Series, seriesNamed, type Row } from '../watch/series.js';
import { MIN_BASELINE_RUNS } from '../comparison/findings.js';
import { RECENT_RUNS } from '../watch/history.js';
import { SUPPORTING_EVIDENCE } from '../watch/budget.js';
import type { ChangeTest } from '../watch/change-test.js';
import { type Located, withReleases } from '../watch/onset.js';
import { hasLabel, type Label } from '../watch/releases.js';
import { type Contrast, type Slice, sliceOf } from '../watch/track.js';
import type { WatchedEpisode } from './describe.js';

/** An episode is placed by, and has to recover in, this many of its strongest series. */
export const MAX_MARKS = 3;

/** A series that an episode is about, with its move from the baseline. */
export interface Mark {
  key: string;
  move: number;
}

/** What the watch keeps of a change while it lasts. It is an episode from the moment that it is `opened`. */
export interface Drift {
  opened: { ordinal: number; run_id: string; at: string; supersedes: number | null } | null;
  onset: Onset;
  /** The place by which the change had surely begun. Runs from there on are the new behaviour. */
  settledPlace: number;
  /** The place at which there will be enough runs to estimate it better. */
  reviewPlace: number;
  /** The one that raised it comes first. There are none when only a threshold or late scores did. */
  marks: Mark[];
  /** As they were when it was found. */
  findings: Finding[];
  changes: VersionChange[];
  /** The version whose runs hold the change, while it has only a part of the traffic. */
  canary: Label | null;
}

/** An episode with the runs that describe it. */
export interface EpisodeRecord {
  drift: Drift & { opened: NonNullable<Drift['opened']> };
  resolution: Resolution | null;
  baseline: Row[];
  since: Row[];
  thresholdFindings: Finding[];
  scoreEpisode: WatchedEpisode | null;
}

/** The runs that hold a change against its baseline. */
export function contrastOf(baseline: Slice, since: readonly Row[], canary: Label | null): Contrast {
  return { baseline, current: sliceOf(canary ? since.filter((row) => hasLabel(row, canary)) : since) };
}

export function marksOf(lead: Series, leadMove: number, contrast: Contrast, test: ChangeTest): Mark[] {
  const move = test.seasonalMove(lead, contrast);
  const others = test.confirming.changes(contrast, SUPPORTING_EVIDENCE).filter(({ series }) => series.key !== lead.key);
  return [{ series: lead, move: move * leadMove > 0 ? move : leadMove }, ...others]
    .filter(({ series }, at) => at === 0 || series.kind !== 'tail')
    .slice(0, MAX_MARKS)
    .map((result) => ({ key: result.series.key, move: result.move }));
}

const timeOf = ({ run }: Row): string => isoTime(run.started_at);

export function driftAt(located: Located, rows: readonly Row[], marks: Mark[], findings: Finding[]): Drift {
  const { index, earliest, latest, changes, canary } = located;
  const first = rows[index]!;
  const age = rows.length - index;
  // Among thinned rows, the change may have begun with any run that was left out before the first changed one.
  const followsGap = earliest > 0 && rows[earliest]!.place - rows[earliest - 1]!.place !== 1;
  return {
    opened: null,
    onset: {
      at: timeOf(first),
      run_id: first.run.run_id,
      earliest: timeOf(followsGap ? rows[earliest - 1]! : rows[earliest]!),
      latest: timeOf(rows[latest]!),
    },
    settledPlace: rows[latest]!.place,
    reviewPlace: rows.at(-1)!.place + Math.max(2 * MIN_BASELINE_RUNS, Math.min(2 * age, RECENT_RUNS - age)),
    marks,
    findings,
    changes,
    canary,
  };
}

/**
 * The runs that raise a change are the ones that overstate it, and a version with a small share may have had too few to
 * be named. Once there are more, its size and the releases that coincide with it are estimated again.
 */
export function reviewed(drift: Drift, baseline: Slice, since: readonly Row[], test: ChangeTest): Drift {
  const [lead] = drift.marks;
  if (!lead) return drift;
  const series = seriesNamed(lead.key);
  const before = baseline.track.rows;
  let { changes, canary } = drift;
  if (!canary && changes.length === 0 && before.length > 0 && before.at(-1)!.place + 1 === since[0]!.place) {
    const index = before.length;
    ({ changes, canary } = withReleases({ index, earliest: index, latest: index }, series, test, [
      ...before,
      ...since,
    ]));
  }
  return { ...drift, changes, canary, marks: marksOf(series, lead.move, contrastOf(baseline, since, canary), test) };
}
