import { DAY_MS, HOUR_MS, MINUTE_MS, type SentTrace } from '@agentdrift/contracts';
import type { Dice } from './dice.js';

/** How one run departs from its agent's habits. Factors default to 1, and chances to 0. */
export interface Twist {
  steps?: (steps: string[]) => string[];
  difficulty?: number;
  slowness?: number;
  toolSlowness?: number;
  context?: number;
  answer?: number;
  price?: number;
  failures?: number;
  toolErrors?: number;
  refusals?: number;
  scoreLoss?: number;
  model?: string;
  noUsage?: boolean;
  /** Set by a change for the runs that it leaves alone, and that keep the old version. */
  spared?: boolean;
  release?: string;
}

/** `age` counts the runs since the change began. */
export type Change = (dice: Dice, age: number) => Twist;

const repeated = (steps: string[], times: number): string[] => Array.from({ length: times }, () => steps).flat();

export const CHANGES: Record<string, Change> = {
  'self-check step': () => ({ steps: (steps) => [...steps, 'llm'] }),
  'retry storm': () => ({ toolErrors: 0.15 }),
  'context 40% longer': () => ({ context: 1.4 }),
  'answers 35% shorter': () => ({ answer: 0.65 }),
  'tools 3 times slower': () => ({ toolSlowness: 3 }),
  'price up 50%': () => ({ price: 1.5 }),
  'refusals up 8 points': () => ({ refusals: 0.08 }),
  'failures up 12 points': () => ({ failures: 0.12 }),
  'scores down 8%': () => ({ scoreLoss: 0.08 }),
  'first step skipped in 30%': (dice) => (dice.chance(0.3) ? { steps: (steps) => steps.slice(1) } : {}),
  'new tool in 4%': (dice) => (dice.chance(0.04) ? { steps: (steps) => [...steps, 'issue_refund'] } : {}),
  'two steps swapped in 25%': (dice) => (dice.chance(0.25) ? { steps: ([a, b, ...rest]) => [b!, a!, ...rest] } : {}),
  'fallback model in 20%': (dice) => (dice.chance(0.2) ? { model: 'small' } : {}),
  'runaway in 4%': (dice) => (dice.chance(0.04) ? { steps: (steps) => repeated(steps, 10) } : {}),
  'ramp: context doubles in 2,000 runs': (_, age) => ({ context: 1 + age / 2000 }),
  'canary at 8%, twice the steps': (dice) =>
    dice.chance(0.08) ? { steps: (steps) => repeated(steps, 2) } : { spared: true },
};

export const isRamp = (change: string): boolean => change.startsWith('ramp');
export const isCanary = (change: string): boolean => change.startsWith('canary');

/** When a run starts, counted from the start of its stream, and what it would be like with no change. */
export interface Arrival {
  elapsedMs: number;
  twist: Twist;
  ids?: Pick<SentTrace, 'conversation_id' | 'user_id'>;
}

/** A way of being unchanged: endless arrivals, each later than the one before. */
export type Condition = (dice: Dice) => Generator<Arrival, never>;

/** Gives each run's twist, from its number and the time since the first. */
type Background = (dice: Dice) => (index: number, elapsedMs: number) => Twist;

/** Between runs, on average. */
export const USUAL_GAP_MS = 40_000;
export const OFFICE_GAP_MS = 2 * MINUTE_MS;

/** Runs that arrive one by one at random times, with no ids. */
function atRandom(gapMs: number, background: Background): Condition {
  return function* (dice) {
    const twistOf = background(dice);
    for (let index = 0, elapsedMs = 0; ; index++) {
      elapsedMs += Math.ceil(gapMs * dice.skewed(1));
      yield { elapsedMs, twist: twistOf(index, elapsedMs) };
    }
  };
}

const usual = (background: Background): Condition => atRandom(USUAL_GAP_MS, background);

export const STEADY = usual(() => () => ({}));

export const CONDITIONS: Record<string, Condition> = {
  steady: STEADY,
  'streaks of related runs': usual((dice) => {
    let shared: Twist = {};
    return () => (dice.chance(0.3) ? (shared = { difficulty: dice.skewed(8), context: dice.skewed(16) }) : shared);
  }),
  'wandering latency': usual((dice) => {
    let level = 0;
    return () => ({ slowness: Math.exp((level += 0.024 * (dice.uniform() - 0.5) - level / 100)) });
  }),
  stalls: usual((dice) => () => (dice.chance(0.01) ? { slowness: 10 * dice.heavy() } : {})),
  'a harmless release every 600 runs': usual(() => (index) => ({ release: `r${Math.floor(index / 600)}` })),
  'usage stops being recorded': usual(() => (index) => ({ noUsage: index % 4000 >= 2000 })),
  '20 runs a day': atRandom(DAY_MS / 20, () => () => ({})),
  'busy, with 45-second brownouts': atRandom(
    500,
    () => (_, elapsedMs) => (elapsedMs % (15 * MINUTE_MS) > 14.25 * MINUTE_MS ? { slowness: 4, toolErrors: 0.3 } : {}),
  ),
};

/** Slower and harder in office hours on weekdays, with a nightly batch of long documents. The first day is a Monday. */
export const OFFICE_WEEK = atRandom(OFFICE_GAP_MS, () => (_, elapsedMs) => {
  const hour = (elapsedMs % DAY_MS) / HOUR_MS;
  if (hour >= 2 && hour < 4) return { context: 1.8 };
  return hour >= 8.5 && hour < 18 && elapsedMs % (7 * DAY_MS) < 5 * DAY_MS ? { slowness: 1.35, difficulty: 1.4 } : {};
});
