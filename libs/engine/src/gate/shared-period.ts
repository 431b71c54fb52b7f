import { MIN_BASELINE_RUNS } from '../comparison/findings.js';

/** A number of runs and their start time: a single run, or a time bucket. */
export interface Timed {
  at: number;
  runs: number;
}

/** Both ends are included. */
export interface Period {
  from: number;
  to: number;
}

function extent(side: readonly Timed[]): Period {
  return side.reduce(({ from, to }, { at }) => ({ from: Math.min(from, at), to: Math.max(to, at) }), {
    from: Infinity,
    to: -Infinity,
  });
}

/**
 * The period in which both versions were running, so that the time of day affects both equally. Null if one replaced
 * the other: judging only the brief overlap of a rollout would leave out most of the candidate's runs.
 */
export function sharedPeriod(a: readonly Timed[], b: readonly Timed[]): Period | null {
  const [first, second] = [extent(a), extent(b)];
  const period = { from: Math.max(first.from, second.from), to: Math.min(first.to, second.to) };
  const within = (side: readonly Timed[], { from, to }: Period): number =>
    side.reduce((total, { at, runs }) => total + (at >= from && at <= to ? runs : 0), 0);
  const sideBySide =
    within(b, period) >= 0.9 * within(b, second) &&
    within(a, period) >= Math.max(MIN_BASELINE_RUNS, within(b, period) / 2);
  // The candidate's latest runs are always judged, even when the baseline has stopped.
  return sideBySide ? { from: period.from, to: second.to } : null;
}
