import { MINUTE_MS } from '@agentdrift/contracts';
import { channelNamed } from './channels.js';
import { evidenceBetween, roughEvidence } from './evidence.js';
import { Contrast, type Judge } from './judge.js';
import { splitOf } from './onset.js';
import { meanOf, type Slice, standardError, sumsOf } from './track.js';

const WINDOWS = [20, 40, 80, 160, 320];
/** So many runs near the baseline end an episode even when no step back can be seen, as after a slow return. */
const LONG_CALM_RUNS = 500;
const RETURN_EVIDENCE = 11;
/** Far less than opens an episode: it takes less to keep one open, so that it cannot flap. */
export const LINGERING_EVIDENCE = 7;
const LEAST_DURATION_MS = 2 * MINUTE_MS;
const LASTING = { runs: 5, evidence: 4 };

/** A channel that an episode is about, with its move from the baseline. */
export interface Mark {
  key: string;
  move: number;
}

/** Whether the marked channel is near its baseline again, or has passed it. */
export function isBack({ key, move }: Mark, contrast: Contrast, judge: Judge): boolean {
  const channel = channelNamed(key);
  const [a, b] = [sumsOf(channel, contrast.baseline), sumsOf(channel, contrast.current)];
  if (b.n < 2) return false;
  const least = judge.leastMove(channel, meanOf(a), Math.sign(move));
  const tolerance = Math.min(Math.abs(move) / 2, Math.max(0.75 * least, standardError(a, b)));
  return Math.sign(move) * judge.seasonalMove(channel, contrast) < tolerance;
}

export const isLike = (contrast: Contrast, marks: readonly Mark[], judge: Judge): boolean =>
  marks.every((mark) => isBack(mark, contrast, judge)) && judge.shifts(contrast, LINGERING_EVIDENCE).length === 0;

/** The index from which the runs since an onset are like the baseline again, if they are. */
export function returnIndex(marks: readonly Mark[], baseline: Slice, since: Slice, judge: Judge): number | null {
  const { track, from, to } = since;
  for (const runs of [...WINDOWS, LONG_CALM_RUNS]) {
    if (to - runs <= from) break;
    const contrast = new Contrast(baseline, track.slice(to - runs));
    if (!marks.every((mark) => isBack(mark, contrast, judge))) continue;
    const step = new Contrast(track.slice(from, to - runs), contrast.current);
    const returned = marks
      .map(({ key }) => channelNamed(key))
      .filter((channel) => evidenceBetween(channel, step.baseline, step.current) >= RETURN_EVIDENCE);
    if ((returned.length === 0 && runs < LONG_CALM_RUNS) || !isLike(contrast, marks, judge)) continue;
    return returned.length > 0 ? splitOf(returned, step, since).latest : to - runs;
  }
  return null;
}

/** Whether the runs that started two minutes or more after `onsetMs` still show the change. */
export function hasLasted({ key, move }: Mark, baseline: Slice, { track, from, to }: Slice, onsetMs: number): boolean {
  let split = to;
  while (split > from && track.rows[split - 1]!.run.started_at >= onsetMs + LEAST_DURATION_MS) split--;
  const channel = channelNamed(key);
  const [a, b] = [sumsOf(channel, baseline), track.sums(channel, split, to)];
  return (
    b.n >= LASTING.runs && (meanOf(b) - meanOf(a)) / move >= 0.5 && roughEvidence(channel, a, b) >= LASTING.evidence
  );
}
