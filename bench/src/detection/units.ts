// Traffic whose runs come in units, conversations or users, and resemble the other runs of their unit.
import { MINUTE_MS, SECOND_MS } from '@agentdrift/contracts';
import type { Dice } from './dice.js';
import { type Arrival, type Condition, type Twist, USUAL_GAP_MS } from './scenarios.js';

/** One conversation or one burst of a user's, with times counted from its own start. */
type Visit = Arrival[];

/** Visits begin at random, `gapMs` apart on average, whether or not earlier ones are over. */
function* overlapping(dice: Dice, gapMs: number, nextVisit: () => Visit): Generator<Arrival, never> {
  const waiting: Arrival[] = [];
  for (let startMs = 0, lastMs = 0; ;) {
    for (const arrival of nextVisit()) waiting.push({ ...arrival, elapsedMs: startMs + arrival.elapsedMs });
    waiting.sort((a, b) => b.elapsedMs - a.elapsedMs);
    startMs += gapMs * dice.skewed(1);
    while (waiting.length > 0 && waiting.at(-1)!.elapsedMs < startMs) {
      const arrival = waiting.pop()!;
      lastMs = Math.max(lastMs + 1, Math.ceil(arrival.elapsedMs));
      yield { ...arrival, elapsedMs: lastMs };
    }
  }
}

function visitOf(dice: Dice, runs: number, gapMs: number, runOf: (turn: number) => Omit<Arrival, 'elapsedMs'>): Visit {
  let elapsedMs = 0;
  return Array.from({ length: runs }, (_, turn) => ({
    ...runOf(turn),
    elapsedMs: (elapsedMs += gapMs * dice.skewed(2)),
  }));
}

/** Most visits are shorter than `scale` runs, and a few are dozens of times longer. The mean is about 2.5 times it. */
const lengthOf = (dice: Dice, scale: number): number =>
  Math.ceil(scale * Math.min(50, dice.skewed(1) * dice.heavy() ** 1.25));
const RUNS_PER_SCALE = 2.5;

/** What all the runs of one unit share. A few units ask for things that often fail, or that are often refused. */
function habitsOf(dice: Dice): Twist & { context: number } {
  const difficulty = dice.skewed(4);
  return {
    difficulty,
    context: dice.skewed(5),
    answer: dice.skewed(5),
    toolSlowness: dice.skewed(6),
    scoreLoss: 0.06 * difficulty,
    failures: dice.chance(0.1) ? 0.2 : 0,
    toolErrors: dice.chance(0.1) ? 0.15 : 0,
    refusals: dice.chance(0.03) ? 0.3 : 0,
  };
}

const TURNS_SCALE = 4;
/** Each turn adds this much of the first one's context, until the conversation is compacted and starts to grow again. */
const CONTEXT_GROWTH = { perTurn: 0.15, turns: 40 };

/** About ten turns each on average and up to 200, with two or three conversations going on at a time. */
const conversations: Condition = (dice) => {
  let count = 0;
  return overlapping(dice, USUAL_GAP_MS * TURNS_SCALE * RUNS_PER_SCALE, () => {
    const [habits, ids] = [habitsOf(dice), { conversation_id: `conversation-${count++}` }];
    return visitOf(dice, lengthOf(dice, TURNS_SCALE), 1.5 * MINUTE_MS * dice.skewed(3), (turn) => {
      const growth = 1 + CONTEXT_GROWTH.perTurn * (turn % CONTEXT_GROWTH.turns);
      return { ids, twist: { ...habits, context: habits.context * growth } };
    });
  });
};

/** `share` is of the bursts. The few heavy users run scripts, and send about half of all runs. */
const HEAVY_USERS = { count: 4, share: 0.1, scale: 12, gapMs: 10 * SECOND_MS };
const LIGHT_USERS = { count: 400, share: 0.9, scale: 1.2, gapMs: MINUTE_MS };
/** Tools that only a few users ever call for. */
const NICHE_TOOLS = ['export_table', 'translate', 'draw_chart'];

/** Users come back with the same habits, and each burst is a task with a size of its own. */
const burstyUsers: Condition = (dice) => {
  const kinds = [HEAVY_USERS, LIGHT_USERS].map((kind, rank) => ({
    ...kind,
    users: Array.from({ length: kind.count }, (_, at) => ({
      ids: { user_id: `user-${rank}-${at}` },
      habits: habitsOf(dice),
      nicheTool: dice.chance(0.1) ? dice.pick(NICHE_TOOLS) : null,
    })),
  }));
  const runsPerBurst = RUNS_PER_SCALE * kinds.reduce((sum, { share, scale }) => sum + share * scale, 0);
  return overlapping(dice, USUAL_GAP_MS * runsPerBurst, () => {
    const { users, scale, gapMs } = kinds[dice.chance(HEAVY_USERS.share) ? 0 : 1]!;
    const { ids, habits, nicheTool } = dice.pick(users);
    const task = { ...habits, context: habits.context * dice.skewed(12) };
    return visitOf(dice, lengthOf(dice, scale), gapMs, () => ({
      ids,
      twist: nicheTool && dice.chance(0.5) ? { ...task, steps: (steps) => [...steps, nicheTool] } : task,
    }));
  });
};

/** By the name of the unit. */
export const UNIT_TRAFFIC = { conversations, users: burstyUsers };
export type Unit = keyof typeof UNIT_TRAFFIC;
export const UNITS = Object.keys(UNIT_TRAFFIC) as Unit[];
