import type { Fingerprint } from '@agentdrift/contracts';
import { hashOf } from './groups.js';
import { ARROW, MORE } from './patterns.js';

interface Counted {
  name: string;
  /** How often it occurs in the run that was read last. */
  uses: number;
  lastRead: number;
}

interface Transition extends Counted {
  hash: number;
}

interface Step extends Counted {
  id: number;
  next: Map<Step, Transition>;
}

interface Prefix {
  pattern: string;
  longer: Map<number, Prefix>;
}

export interface Path {
  /**
   * Each distinct transition. The objects are reused, so their counts are valid only until the next call of `readPath`.
   */
  transitions: readonly Readonly<Transition>[];
  moves: number;
  pattern: string;
}

const MAX_CACHE_SIZE = 50_000;

// Building and hashing the names of transitions and patterns would cost more than the rest of a summary, so they are
// cached.
const steps = new Map<string, Step>();
const noSteps: Prefix = { pattern: '(no steps)', longer: new Map() };
let cacheSize = 0;
let reads = 0;

const newStep = (name: string): Step => ({ name, uses: 0, lastRead: 0, id: ++cacheSize, next: new Map() });
const START = newStep('START');
const END = newStep('END');

function stepNamed(name: string): Step {
  let step = steps.get(name);
  if (!step) {
    const reserved = name === START.name || name === END.name;
    steps.set(name, (step = newStep(reserved ? `"${name}"` : name.replaceAll('→', '->'))));
  }
  return step;
}

function transition(from: Step, to: Step): Transition {
  let move = from.next.get(to);
  if (!move) {
    const name = from.name + ARROW + to.name;
    from.next.set(to, (move = { name, hash: hashOf(name), uses: 0, lastRead: 0 }));
    cacheSize++;
  }
  return move;
}

function count<T extends Counted>(item: T, distinct: T[]): void {
  if (item.lastRead === reads) {
    item.uses++;
    return;
  }
  item.lastRead = reads;
  item.uses = 1;
  distinct.push(item);
}

/** The pattern with one more step, or, with no step, with the mark that shows it was cut short. */
function extend(prefix: Prefix, step?: Step): Prefix {
  const key = step ? step.id * 2 + Number(step.uses > 1) : 0;
  let longer = prefix.longer.get(key);
  if (!longer) {
    const last = step ? step.name + (step.uses > 1 ? '+' : '') : MORE;
    longer = { pattern: prefix === noSteps ? last : prefix.pattern + ARROW + last, longer: new Map() };
    prefix.longer.set(key, longer);
    cacheSize++;
  }
  return longer;
}

function clearCache(): void {
  steps.clear();
  START.next.clear();
  noSteps.longer.clear();
  cacheSize = 0;
}

/** A run's transitions, and its pattern up to `depth` steps. */
export function readPath({ trajectory, steps: length }: Fingerprint, depth: number): Path {
  if (cacheSize > MAX_CACHE_SIZE) clearCache();
  reads++;
  const distinct: Step[] = [];
  const transitions: Transition[] = [];
  let previous = START;
  for (const name of trajectory) {
    const step = stepNamed(name);
    count(step, distinct);
    count(transition(previous, step), transitions);
    previous = step;
  }
  const whole = trajectory.length >= (length ?? 0);
  if (whole) count(transition(previous, END), transitions);
  let prefix = noSteps;
  for (let at = 0; at < distinct.length && at < depth; at++) prefix = extend(prefix, distinct[at]);
  if (depth === 0 || distinct.length > depth) prefix = extend(prefix);
  return { transitions, moves: trajectory.length + Number(whole), pattern: prefix.pattern };
}
