import { isoTime, type SentSpan, type SentTrace } from '@agentdrift/contracts';
import type { Agent } from './agents.js';
import { Dice } from './dice.js';
import type { Change, Condition, Twist } from './scenarios.js';

const FIRST_MONDAY = Date.UTC(2025, 8, 1);
const FACTORS = ['difficulty', 'slowness', 'toolSlowness', 'context', 'answer', 'price'] as const;
const ADDENDS = ['failures', 'toolErrors', 'refusals', 'scoreLoss'] as const;

export interface Stream {
  name: string;
  seed: number;
  agent: Agent;
  condition: Condition;
  runs: number;
  change?: { twist: Change; onset: number; announced: boolean };
}

/** A change comes on top of what a run would have been like anyway. */
function combined(usual: Twist, changed: Twist): Twist {
  const twist = { ...usual, ...changed };
  for (const key of FACTORS) twist[key] = (usual[key] ?? 1) * (changed[key] ?? 1);
  for (const key of ADDENDS) twist[key] = (usual[key] ?? 0) + (changed[key] ?? 0);
  const [first, second] = [usual.steps, changed.steps];
  if (first && second) twist.steps = (steps) => second(first(steps));
  return twist;
}

function spansOf(agent: Agent, twist: Twist, dice: Dice, startMs: number): SentSpan[] {
  const planned = agent.plan(dice, twist.difficulty ?? 1);
  const spans: SentSpan[] = [];
  let [clock, context] = [startMs, 1200 * (twist.context ?? 1) * dice.skewed(agent.steadiness + 2)];
  function add(span: SentSpan, ms: number): void {
    const started = isoTime(clock);
    clock += Math.ceil(ms * (twist.slowness ?? 1));
    spans.push({ span_id: `s${spans.length}`, ...span, started_at: started, ended_at: isoTime(clock) });
  }
  for (const name of twist.steps?.(planned) ?? planned) {
    if (name !== 'llm') {
      const ms = (): number => 300 * (twist.toolSlowness ?? 1) * dice.skewed(2);
      while (dice.chance(0.01 + (twist.toolErrors ?? 0))) add({ type: 'tool', name, status: 'error' }, ms());
      add({ type: 'tool', name, status: 'success' }, ms());
      continue;
    }
    const [input, output] = [Math.ceil(context), Math.ceil(150 * (twist.answer ?? 1) * dice.skewed(agent.steadiness))];
    const usage = {
      input_tokens: input,
      output_tokens: output,
      cost_usd: (twist.price ?? 1) * (input + 5 * output) * 2e-6,
    };
    const call = {
      type: 'llm',
      name: 'complete',
      model: twist.model ?? 'large',
      output_chars: 4 * output,
      refused: false,
    };
    add(twist.noUsage ? call : { ...call, ...usage }, (300 + 4 * output) * dice.skewed(8));
    context += 100 * (twist.context ?? 1);
  }
  const answer = spans.findLast(({ type }) => type === 'llm');
  if (answer) answer.refused = dice.chance(0.005 + (twist.refusals ?? 0));
  return spans;
}

/** A stream's traces in order. Each one's id is its number. */
export function* simulate({ name, seed, agent, condition, runs, change }: Stream): Generator<SentTrace> {
  const dice = new Dice(seed);
  const arrivals = condition(dice);
  for (let index = 0; index < runs; index++) {
    const { elapsedMs, twist: usual, ids } = arrivals.next().value;
    const changed = change && index >= change.onset ? change.twist(dice, index - change.onset) : undefined;
    const twist = changed ? combined(usual, changed) : usual;
    const spans = spansOf(agent, twist, dice, FIRST_MONDAY + elapsedMs);
    const score = Math.max(0, 1 - 0.2 * dice.skewed(3)) * (1 - (twist.scoreLoss ?? 0));
    const isReleased = changed && change!.announced && !changed.spared;
    yield {
      run_id: String(index),
      agent: name,
      ...ids,
      status: dice.chance(agent.failures + (twist.failures ?? 0)) ? 'error' : 'success',
      eval_score: dice.chance(agent.scored) ? score : null,
      started_at: spans[0]!.started_at,
      ended_at: spans.at(-1)!.ended_at,
      versions: { agent_version: isReleased ? 'next' : (twist.release ?? (index < 400 ? 'first' : 'second')) },
      spans,
    };
  }
}
