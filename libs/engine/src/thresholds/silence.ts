import { DAY_MS, HOUR_MS, MINUTE_MS } from '@agentdrift/contracts';
import type { Timed } from '../gate/shared-period.js';

export const SHORTEST_SILENCE_MS = 15 * MINUTE_MS;
/** Hourly counts cannot tell steady traffic from a burst every hour. */
const SILENCE_OF_UNSTEADY_MS = 90 * MINUTE_MS;
export const STEADY_FOR_MS = 2 * HOUR_MS;
export const HABIT_MS = 15 * DAY_MS;
/** Chance leaves a stretch empty, where this many runs are usual, less than once in 400 million. */
const LEAST_MISSED_RUNS = 20;

/** An hour that the stretch only touches counts only if both its neighbours had runs, or it may be where a shift ends. */
function runsBetween(hours: ReadonlyMap<number, number>, from: number, to: number): number {
  let runs = 0;
  for (let hour = Math.floor(from / HOUR_MS) * HOUR_MS; hour < to; hour += HOUR_MS) {
    const share = (Math.min(to, hour + HOUR_MS) - Math.max(from, hour)) / HOUR_MS;
    if (share === 1 || (hours.has(hour - HOUR_MS) && hours.has(hour + HOUR_MS))) runs += share * (hours.get(hour) ?? 0);
  }
  return runs;
}

export interface Habit {
  lastRunAt: number;
  /** Runs by the hour, oldest first; hours with none are left out. */
  hours: readonly Timed[];
  /** Every five minutes of the `STEADY_FOR_MS` before the last run had runs. */
  steady: boolean;
}

/**
 * Whether having sent nothing since the last run is against the agent's habit. With a week of history, the same stretch
 * of each earlier week must have been busy. With less, the silence must be three times the longest pause so far.
 */
export function isSilent({ lastRunAt, hours, steady }: Habit, now: number): boolean {
  const silence = now - lastRunAt;
  if (silence < (steady ? SHORTEST_SILENCE_MS : SILENCE_OF_UNSTEADY_MS) || hours.length < 3) return false;
  const first = hours[0]!.at;
  const weeksBack = [7 * DAY_MS, 14 * DAY_MS].filter((back) => lastRunAt - back >= first);
  if (weeksBack.length > 0) {
    const byHour = new Map(hours.map(({ at, runs }) => [at, runs]));
    return weeksBack.every(
      (back) => runsBetween(byHour, lastRunAt - back, Math.min(now - back, lastRunAt)) >= LEAST_MISSED_RUNS,
    );
  }
  const longestPause = Math.max(...hours.slice(1).map(({ at }, i) => at - hours[i]!.at - HOUR_MS));
  const runsPerMs = hours.reduce((total, { runs }) => total + runs, 0) / (lastRunAt - first);
  return silence >= 3 * longestPause && runsPerMs * silence >= LEAST_MISSED_RUNS;
}
