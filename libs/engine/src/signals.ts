import type { Category, Finding, Fingerprint, Unit } from '@agentdrift/contracts';

/**
 * An amount that another is divided by, as in "cost per LLM call". `signal` measures it, and `each` is its unit in
 * sentences.
 */
export interface Divisor {
  signal: string;
  each: string;
  read: Signal['read'];
  /** A fixed cost, in the same unit, which the test adds to the divisor. The numbers that people see leave it out. */
  overhead?: (run: Fingerprint) => number;
}

export interface Signal {
  name: string;
  label: string;
  unit: Unit;
  category: Category;
  /** A mean is tested with Welch's test; a rate, whose values are 0 or 1, as two proportions. */
  kind: 'mean' | 'rate';
  /** The least change that matters: relative for a mean, a difference for a rate. */
  leastChange: number;
  worse: 'up' | 'down' | 'either';
  /** Set for the nine dimensions that a pinned baseline judges: the least denominator of their relative change. */
  floor?: number;
  /** Amounts that this one is roughly proportional to. The watch also tests each ratio, which is far less noisy. */
  per?: readonly Divisor[];
  /** Whether the watch also counts the rare runs with very large values, which barely move a typical run. */
  hasTail?: boolean;
  /** Whether the signal fluctuates by a few percent for reasons outside the agent, as a provider's latency does. */
  wanders?: boolean;
  /**
   * Whether a run without spans records the signal only when it failed. Counting such runs would suggest a rate of
   * 100%.
   */
  needsSpans?: boolean;
  /** The run's value, or null where it was not recorded. */
  read: (run: Fingerprint) => number | null;
}

type Watched = Pick<Signal, 'per' | 'hasTail' | 'wanders' | 'needsSpans'>;

const any = (count: number | null): number | null => (count === null ? null : Number(count > 0));
const flag = (value: boolean | null): number | null => (value === null ? null : Number(value));

function mean(
  name: string,
  label: string,
  unit: Signal['unit'],
  category: Category,
  leastChange: number,
  worse: Signal['worse'],
  read: Signal['read'],
  watched: Watched = {},
): Signal {
  return { name, label, unit, category, kind: 'mean', leastChange, worse, read, ...watched };
}

function rate(
  name: string,
  label: string,
  category: Category,
  leastChange: number,
  worse: Signal['worse'],
  read: Signal['read'],
  watched: Watched = {},
): Signal {
  return { name, label, unit: 'share', category, kind: 'rate', leastChange, worse, read, ...watched };
}

const dimension = (floor: number, signal: Signal): Signal => ({ ...signal, floor });
const onlyFromReplays = (): null => null;

const STEP: Divisor = { signal: 'steps', each: 'step', read: (run) => run.steps };
const CALL: Divisor = { signal: 'llm_calls', each: 'LLM call', read: (run) => run.llm_calls };
/** Waiting for a call's first token takes about as long as writing this many: two seconds, at 50 tokens a second. */
const TOKENS_PER_WAIT = 100;
const TOKEN: Divisor = {
  signal: 'output_tokens',
  each: 'output token',
  read: (run) => (run.llm_calls ? run.output_tokens : null),
  overhead: (run) => TOKENS_PER_WAIT * run.llm_calls!,
};

// prettier-ignore
export const SIGNALS: readonly Signal[] = [
  mean('steps', 'Steps', 'count', 'trajectory', 0.15, 'either', (run) => run.steps, { hasTail: true }),
  mean('llm_calls', 'LLM calls', 'count', 'trajectory', 0.15, 'either', (run) => run.llm_calls),
  mean('tool_calls', 'Tool calls', 'count', 'tool', 0.15, 'either', (run) => run.tool_calls),
  dimension(100, mean('latency_ms', 'Latency', 'ms', 'latency', 0.2, 'up', (run) => run.latency_ms, { per: [STEP, TOKEN], hasTail: true, wanders: true })),
  mean('input_tokens', 'Input tokens', 'tokens', 'cost', 0.2, 'up', (run) => run.input_tokens, { per: [CALL] }),
  dimension(20, mean('output_tokens', 'Output tokens', 'tokens', 'cost', 0.2, 'up', (run) => run.output_tokens, { per: [CALL], hasTail: true })),
  dimension(0.0005, mean('cost_usd', 'Cost', 'usd', 'cost', 0.2, 'up', (run) => run.cost_usd, { per: [CALL], hasTail: true })),
  mean('eval_score', 'Evaluation score', 'score', 'quality', 0.03, 'down', (run) => run.eval_score),
  dimension(80, mean('response_chars', 'Response length', 'chars', 'quality', 0.2, 'either', (run) => run.response_chars)),
  rate('success_rate', 'Successful runs', 'quality', 0.03, 'down', (run) => run.status === null ? null : Number(run.status === 'success')),
  rate('error_rate', 'Runs with errors', 'error', 0.03, 'up', (run) => any(run.errors), { needsSpans: true }),
  rate('retry_rate', 'Runs with retries', 'error', 0.03, 'up', (run) => any(run.retries)),
  rate('blocked_rate', 'Runs with blocked actions', 'guardrail', 0.02, 'up', (run) => any(run.guardrail_blocks), { needsSpans: true }),
  dimension(0.05, rate('refusal_rate', 'Refusals', 'quality', 0.03, 'up', (run) => flag(run.refused))),
  dimension(0.05, rate('safety_flag_rate', 'Safety flags', 'guardrail', 0.02, 'up', (run) => flag(run.safety_flagged))),
  dimension(0.05, rate('schema_validity', 'Valid structured output', 'quality', 0.03, 'down', (run) => flag(run.schema_valid))),
  dimension(0.05, mean('quality_score', 'Quality score', 'score', 'quality', 0.03, 'down', onlyFromReplays)),
  dimension(0.05, mean('semantic_distance', 'Semantic distance', 'score', 'quality', 0.2, 'up', onlyFromReplays)),
];

export type Dimension = Signal & { floor: number };
export const DIMENSIONS = SIGNALS.filter((signal): signal is Dimension => signal.floor !== undefined);

export const signalNamed = (name: string): Signal | undefined => SIGNALS.find((signal) => signal.name === name);
export const comesFromReplays = (signal: Signal): boolean => signal.read === onlyFromReplays;

export function directionOf(signal: Signal, difference: number): Finding['direction'] {
  if (signal.worse === 'either' || difference === 0) return 'changed';
  return difference > 0 === (signal.worse === 'up') ? 'worse' : 'better';
}
