import { DAY_MS, HOUR_MS, MINUTE_MS } from '@agentdrift/contracts';
import type { Timed } from '../gate/shared-period.js';

export const SHORTEST_SILENCE_MS = 15 * MINUTE_MS;
/**
 * The shortest silence for an agent that is not steady. It is over an hour, because hourly counts hide a burst every
 * hour.
 */
const SILENCE_OF_UNSTEADY_MS = 90 * MINUTE_MS;
/** An agent is steady if it had no longer pause than this in the stretch before its last run. */
export const STEADY = { forMs: 2 * HOUR_MS, pauseMs: 10 * MINUTE_MS };
/** The shortest silence for a steady agent that has run for less than `STEADY.forMs`. */
const SILENCE_OF_NEW_MS = 30 * MINUTE_MS;
/** An agent that stops sooner than this after its first run was a trial, or a job that has finished. */
const MIN_HISTORY_MS = 75 * MINUTE_MS;
const LONGEST_SILENCE_MS = 7 * DAY_MS;
export const HABIT_MS = 15 * DAY_MS;
/**
 * The runs that a silence must have missed. When this many are expected, a Poisson process gives none once in over 400
 * million tries.
 */
const MIN_MISSED_RUNS = 20;

/**
 * The runs in a period, from hourly counts. A partly covered hour counts only if both of its neighbours had runs, since
 * otherwise the working day may start or end in it.
 */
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
  /** The first run among `hours`. When it is left out, the start of the first hour stands in. */
  firstRunAt?: number;
  /** Runs by the hour, oldest first; hours with none are left out. */
  hours: readonly Timed[];
  /** See {@link STEADY}. The time before its first run is no pause. */
  steady: boolean;
}

const ageOf = ({ lastRunAt, firstRunAt, hours }: Habit): number =>
  lastRunAt - (firstRunAt ?? hours[0]?.at ?? lastRunAt);

function shortestSilence(habit: Habit): number {
  if (!habit.steady) return SILENCE_OF_UNSTEADY_MS;
  return ageOf(habit) < STEADY.forMs ? SILENCE_OF_NEW_MS : SHORTEST_SILENCE_MS;
}

/** Three times the longest pause so far. */
const unusualPause = ({ hours }: Habit): number =>
  3 * Math.max(0, ...hours.slice(1).map(({ at }, i) => at - hours[i]!.at - HOUR_MS));

/**
 * Whether the time since the last run is unusually long for this agent. With a week of history, the same period of each
 * earlier week must have been busy. With less, the silence must be three times the longest pause so far.
 */
export function isSilent(habit: Habit, now: number): boolean {
  const { lastRunAt, hours } = habit;
  const silence = now - lastRunAt;
  if (silence < shortestSilence(habit) || ageOf(habit) < MIN_HISTORY_MS) return false;
  const weeksBack = [7 * DAY_MS, 14 * DAY_MS].filter((back) => lastRunAt - back >= hours[0]!.at);
  if (weeksBack.length > 0) {
    const byHour = new Map(hours.map(({ at, runs }) => [at, runs]));
    return weeksBack.every(
      (back) => runsBetween(byHour, lastRunAt - back, Math.min(now - back, lastRunAt)) >= MIN_MISSED_RUNS,
    );
  }
  const runsPerMs = hours.reduce((total, { runs }) => total + runs, 0) / ageOf(habit);
  return silence >= unusualPause(habit) && runsPerMs * silence >= MIN_MISSED_RUNS;
}

/**
 * Whether the agent has paused for so long that its status no longer describes the present. This holds also for one
 * that ran too briefly or too seldom for {@link isSilent} to show an outage.
 */
export const isIdle = (habit: Habit, pauseMs: number): boolean =>
  pauseMs >= Math.min(LONGEST_SILENCE_MS, Math.max(shortestSilence(habit), unusualPause(habit)));
