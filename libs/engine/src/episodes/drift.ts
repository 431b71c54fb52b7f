import { type Finding, isoTime, type Onset, type Resolution, type VersionChange } from '@agentdrift/contracts';
import { type Channel, channelNamed, type Row } from '../watch/channels.js';
import { Contrast, type Judge } from '../watch/judge.js';
import { type Located, withReleases } from '../watch/onset.js';
import { hasLabel, type Label } from '../watch/releases.js';
import { type Slice, Track } from '../watch/track.js';

const MOST_MARKS = 3;
const MARK_EVIDENCE = 10;
const LEAST_RUNS_BEFORE_REVIEW = 40;
const MOST_RUNS_AT_REVIEW = 600;

/** A channel that an episode is about, with its move from the baseline. */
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
  /** The one that raised it comes first. There are none when only a threshold did. */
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
}

/** The runs that hold a change against its baseline. */
export function contrastOf(baseline: Slice, since: readonly Row[], canary: Label | null): Contrast {
  return new Contrast(baseline, new Track(canary ? since.filter((row) => hasLabel(row, canary)) : since).slice());
}

export function marksOf(lead: Channel, leadMove: number, contrast: Contrast, judge: Judge): Mark[] {
  const move = judge.seasonalMove(lead, contrast);
  const others = judge.lenient.shifts(contrast, MARK_EVIDENCE).filter(({ channel }) => channel.key !== lead.key);
  return [{ channel: lead, move: move * leadMove > 0 ? move : leadMove }, ...others]
    .slice(0, MOST_MARKS)
    .map((shift) => ({ key: shift.channel.key, move: shift.move }));
}

const timeOf = ({ run }: Row): string => isoTime(run.started_at);

export function driftAt(located: Located, rows: readonly Row[], marks: Mark[], findings: Finding[]): Drift {
  const { index, earliest, latest, changes, canary } = located;
  const first = rows[index]!;
  const age = rows.length - index;
  return {
    opened: null,
    onset: {
      at: timeOf(first),
      run_id: first.run.run_id,
      earliest: timeOf(rows[earliest]!),
      latest: timeOf(rows[latest]!),
    },
    settledPlace: rows[latest]!.place,
    reviewPlace: rows.at(-1)!.place + Math.max(LEAST_RUNS_BEFORE_REVIEW, Math.min(2 * age, MOST_RUNS_AT_REVIEW - age)),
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
export function reviewed(drift: Drift, baseline: Slice, since: readonly Row[], judge: Judge): Drift {
  const [lead] = drift.marks;
  if (!lead) return drift;
  const channel = channelNamed(lead.key);
  const before = baseline.track.rows;
  let { changes, canary } = drift;
  if (!canary && changes.length === 0 && before.at(-1)!.place + 1 === since[0]!.place) {
    const index = before.length;
    ({ changes, canary } = withReleases({ index, earliest: index, latest: index }, channel, [...before, ...since]));
  }
  return { ...drift, changes, canary, marks: marksOf(channel, lead.move, contrastOf(baseline, since, canary), judge) };
}
