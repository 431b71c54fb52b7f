import { MINUTE_MS } from '@agentdrift/contracts';
import type { Mark } from '../episodes/drift.js';
import { channelNamed, type Row } from './channels.js';
import { roughEvidence } from './evidence.js';
import { Contrast, type Judge } from './judge.js';
import { splitOf } from './onset.js';
import { hasLabel, type Label } from './releases.js';
import { CANARY_SHARE } from './search.js';
import { meanOf, type Slice, standardError, sumsOf, type Track } from './track.js';

const WINDOWS = [20, 40, 80, 160, 320];
/** So many runs near the baseline end an episode even when no step back can be seen, as after a slow return. */
const LONG_CALM_RUNS = 500;
const RETURN_EVIDENCE = 11;
/** Far less than opens an episode: it takes less to keep one open, so that it cannot flap. */
export const LINGERING_EVIDENCE = 7;
const LEAST_DURATION_MS = 2 * MINUTE_MS;
const LEAST_LASTING_RUNS = 3;
/** A canary has been withdrawn when it has missed this many of its usual turns. */
const MISSED_TURNS = 15;

/** Whether the marked channel is near its baseline again, or has passed it. */
export function isBack({ key, move }: Mark, contrast: Contrast, judge: Judge): boolean {
  const channel = channelNamed(key);
  const [a, b] = [sumsOf(channel, contrast.baseline), sumsOf(channel, contrast.current)];
  if (b.n < 2) return false;
  const least = judge.leastMove(channel, meanOf(a), Math.sign(move));
  const tolerance = Math.max(
    judge.isPinned(channel) ? 0.75 * least : 0,
    Math.min(Math.abs(move) / 2, Math.max(least / 2, standardError(a, b))),
  );
  return Math.sign(move) * judge.seasonalMove(channel, contrast) < tolerance;
}

export const isLike = (contrast: Contrast, marks: readonly Mark[], judge: Judge): boolean =>
  marks.every((mark) => isBack(mark, contrast, judge)) && judge.shifts(contrast, LINGERING_EVIDENCE).length === 0;

/** The row from which the runs since an onset are like the baseline again, if they are. */
export function returnOf(marks: readonly Mark[], baseline: Slice, since: Track, judge: Judge): Row | undefined {
  for (const runs of [...WINDOWS, LONG_CALM_RUNS]) {
    const split = since.length - runs;
    if (split <= 0) break;
    const contrast = new Contrast(baseline, since.slice(split));
    if (!marks.every((mark) => isBack(mark, contrast, judge))) continue;
    const step = new Contrast(since.slice(0, split), contrast.current);
    const returned = marks
      .filter(({ key, move }) => judge.evidenceOfMove(channelNamed(key), step, -Math.sign(move)) >= RETURN_EVIDENCE)
      .map(({ key }) => channelNamed(key));
    if ((returned.length === 0 && runs < LONG_CALM_RUNS) || !isLike(contrast, marks, judge)) continue;
    return since.rows[returned.length > 0 ? splitOf(returned, step, since.slice()).latest : split];
  }
  return undefined;
}

/** What has become of a canary: its runs, how many runs have come since its last one, and whether it is still one. */
export function followCanary(
  canary: Label,
  { rows }: Track,
): { labelled: Row[]; absence: number; fate: 'running' | 'withdrawn' | 'rolled out' } {
  const labelled = rows.filter((row) => hasLabel(row, canary));
  const absence = rows.length - 1 - rows.lastIndexOf(labelled.at(-1)!);
  const withdrawn = absence * labelled.length >= MISSED_TURNS * (rows.length - absence);
  return {
    labelled,
    absence,
    fate: withdrawn ? 'withdrawn' : labelled.length >= CANARY_SHARE * rows.length ? 'rolled out' : 'running',
  };
}

/** Whether the runs that started two minutes or more after the onset still show the change. */
export function hasLasted(
  { key, move }: Mark,
  baseline: Slice,
  { track, from, to }: Slice,
  latestOnsetMs: number,
  leastEvidence: number,
): boolean {
  // A few ordinary runs from long before a burst may be taken for its start, so the clock starts at the end of the
  // onset's range, or a quarter of the way through the changed runs if that is sooner.
  const startMs = Math.min(latestOnsetMs, track.rows[from + ((to - from) >> 2)]!.run.started_at);
  let split = to;
  while (split > from && track.rows[split - 1]!.run.started_at >= startMs + LEAST_DURATION_MS) split--;
  const channel = channelNamed(key);
  const [a, b] = [sumsOf(channel, baseline), track.sums(channel, split, to)];
  return (
    b.n >= LEAST_LASTING_RUNS && (meanOf(b) - meanOf(a)) / move >= 0.5 && roughEvidence(channel, a, b) >= leastEvidence
  );
}
