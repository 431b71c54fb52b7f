import type { Category, Finding, Fingerprint, Unit } from '@agentdrift/contracts';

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
  /** The run's value, or null where it was not recorded. */
  read: (run: Fingerprint) => number | null;
}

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
): Signal {
  return { name, label, unit, category, kind: 'mean', leastChange, worse, read };
}

function rate(
  name: string,
  label: string,
  category: Category,
  leastChange: number,
  worse: Signal['worse'],
  read: Signal['read'],
): Signal {
  return { name, label, unit: 'share', category, kind: 'rate', leastChange, worse, read };
}

const dimension = (floor: number, signal: Signal): Signal => ({ ...signal, floor });
const onlyFromReplays = (): null => null;

// prettier-ignore
export const SIGNALS: readonly Signal[] = [
  mean('steps', 'Steps', 'count', 'trajectory', 0.15, 'either', (run) => run.steps),
  mean('llm_calls', 'LLM calls', 'count', 'trajectory', 0.15, 'either', (run) => run.llm_calls),
  mean('tool_calls', 'Tool calls', 'count', 'tool', 0.15, 'either', (run) => run.tool_calls),
  dimension(100, mean('latency_ms', 'Latency', 'ms', 'latency', 0.2, 'up', (run) => run.latency_ms)),
  mean('input_tokens', 'Input tokens', 'tokens', 'cost', 0.2, 'up', (run) => run.input_tokens),
  dimension(20, mean('output_tokens', 'Output tokens', 'tokens', 'cost', 0.2, 'up', (run) => run.output_tokens)),
  dimension(0.0005, mean('cost_usd', 'Cost', 'usd', 'cost', 0.2, 'up', (run) => run.cost_usd)),
  mean('eval_score', 'Evaluation score', 'score', 'quality', 0.03, 'down', (run) => run.eval_score),
  dimension(80, mean('response_chars', 'Response length', 'chars', 'quality', 0.2, 'either', (run) => run.response_chars)),
  rate('success_rate', 'Successful runs', 'quality', 0.03, 'down', (run) => run.status === null ? null : Number(run.status === 'success')),
  rate('error_rate', 'Runs with errors', 'error', 0.03, 'up', (run) => any(run.errors)),
  rate('retry_rate', 'Runs with retries', 'error', 0.03, 'up', (run) => any(run.retries)),
  rate('blocked_rate', 'Runs with blocked actions', 'guardrail', 0.02, 'up', (run) => any(run.guardrail_blocks)),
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
