import { MINUTE_MS } from '@agentdrift/contracts';
import type { Mark } from '../episodes/drift.js';
import { SUPPORTING_EVIDENCE, USUAL_EVIDENCE } from './budget.js';
import type { ChangeTest } from './change-test.js';
import { CHANCE_DEVIATIONS, MARGIN, roughEvidence } from './evidence.js';
import { RECENT_RUNS } from './history.js';
import { splitOf } from './onset.js';
import { CANARY_SHARE, hasLabel, type Label } from './releases.js';
import { WINDOWS } from './search.js';
import { type Row, seriesNamed } from './series.js';
import { type Contrast, momentsOf, recordedRuns, type Slice, standardError, type Track } from './track.js';

/** Between what opens an episode and what keeps it open: a step back is expected, and only a few series are tried. */
const RETURN_EVIDENCE = (USUAL_EVIDENCE + SUPPORTING_EVIDENCE) / 2;
/** With no version change, a burst has to outlast this. A provider's brownouts seldom do. */
const MIN_DURATION_MS = 2 * MINUTE_MS;

/** Whether the marked series is near its baseline again, or has passed it. */
export function isBack({ key, move }: Mark, contrast: Contrast, test: ChangeTest): boolean {
  const series = seriesNamed(key);
  const [a, b] = [momentsOf(series, contrast.baseline), momentsOf(series, contrast.current)];
  if (!(b.n > 1)) return false;
  const left = Math.sign(move) * test.seasonalMove(series, contrast);
  const least = test.leastMove(series, a.mean, Math.sign(move));
  if (test.isPinned(series) && left < 0.75 * least) return true;
  if (left >= Math.abs(move) / 2) return false;
  if (series.kind === 'tail') return true;
  return left < least / 2 || left < standardError(a, b) * Math.sqrt(test.designEffect(series, contrast));
}

/** The step may be a usual one, if the episode has turned out to be the rhythm. */
const hasSteppedBack = ({ key, move }: Mark, step: Contrast, test: ChangeTest): boolean =>
  test.withoutRhythm.evidenceOfMove(seriesNamed(key), step, -Math.sign(move)) >= RETURN_EVIDENCE;

/** With a pin, an episode is about passing a threshold, so a small step back can end it. */
function isSurelyWithinThreshold({ key, move }: Mark, contrast: Contrast, test: ChangeTest): boolean {
  const series = seriesNamed(key);
  if (!test.isPinned(series)) return false;
  const [a, b] = [momentsOf(series, contrast.baseline), momentsOf(series, contrast.current)];
  const error = standardError(a, b) * Math.sqrt(test.designEffect(series, contrast));
  return (
    Math.sign(move) * (b.mean - a.mean) + CHANCE_DEVIATIONS * error < test.leastMove(series, a.mean, Math.sign(move))
  );
}

export const isLike = (contrast: Contrast, marks: readonly Mark[], test: ChangeTest): boolean =>
  marks.every((mark) => isBack(mark, contrast, test)) && test.changes(contrast, SUPPORTING_EVIDENCE).length === 0;

/**
 * The row from which the runs since an onset are like the baseline again, if they are. That takes a clear step back or,
 * as after a slow return, all the runs that the watch remembers.
 */
export function returnOf(marks: readonly Mark[], baseline: Slice, since: Track, test: ChangeTest): Row | undefined {
  for (const runs of [...WINDOWS.slice(1), RECENT_RUNS]) {
    const split = since.length - runs;
    if (split <= 0) break;
    const contrast = { baseline, current: since.slice(split) };
    if (!marks.every((mark) => isBack(mark, contrast, test))) continue;
    const step = { baseline: since.slice(0, split), current: contrast.current };
    const returned = marks
      .filter((mark) => hasSteppedBack(mark, step, test) || isSurelyWithinThreshold(mark, contrast, test))
      .map(({ key }) => seriesNamed(key));
    if ((returned.length === 0 && runs < RECENT_RUNS) || !isLike(contrast, marks, test)) continue;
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
  // Missing x of its usual turns in a row has a chance of e^-x, so the turns missed are the evidence.
  const withdrawn = absence * labelled.length >= USUAL_EVIDENCE * (rows.length - absence);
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
): boolean {
  // A few ordinary runs from long before a burst may be taken for its start, so the clock starts at the end of the
  // onset's range, or a quarter of the way through the changed runs if that is sooner.
  const startMs = Math.min(latestOnsetMs, track.rows[from + ((to - from) >> 2)]!.run.started_at);
  let split = to;
  while (split > from && track.rows[split - 1]!.run.started_at >= startMs + MIN_DURATION_MS) split--;
  const [series, later] = [seriesNamed(key), track.slice(split, to)];
  const [a, b] = [momentsOf(series, baseline), momentsOf(series, later)];
  return (
    recordedRuns(series, later) > MARGIN &&
    (b.mean - a.mean) / move >= 1 / 2 &&
    roughEvidence(series, a, b) >= SUPPORTING_EVIDENCE / 2
  );
}
