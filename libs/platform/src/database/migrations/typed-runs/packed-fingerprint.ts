import type { Fingerprint } from '@agentdrift/contracts';
import { idsOf } from '@agentdrift/traces';

// The format that runs were stored in before they had typed columns: a JSON array of a fingerprint's values.

type Packed = [
  versions: Fingerprint['versions'],
  metadata: Fingerprint['metadata'],
  status: number | null,
  toolsAndCalls: (string | number)[],
  models: string[] | typeof USUAL,
  trajectory: (string | number)[],
  ...rest: unknown[],
];

/** Stands for `llm` in a trajectory, and for the version field `model` as a run's only model. */
const USUAL = 0;
const STATUSES = ['success', 'error', 'blocked'] as const;

/** The values that follow the trajectory, in order: the numbers, the flags as 0 or 1, then the two ids. */
const NUMBERS = [
  'eval_score',
  'steps',
  'llm_calls',
  'tool_calls',
  'retries',
  'errors',
  'guardrail_blocks',
  'latency_ms',
  'input_tokens',
  'output_tokens',
  'cost_usd',
  'response_chars',
];
const FLAGS = ['refused', 'safety_flagged', 'schema_valid'];

type Columns = Pick<Fingerprint, 'status' | 'conversation_id' | 'user_id' | 'versions' | 'metadata' | 'tools'>;

/** Gives the fields that get columns of their own, and in `details` the others that are not null. */
export function unpack(packed: unknown): Columns & { details: Record<string, unknown> } {
  const [versions, metadata, status, toolsAndCalls, models, trajectory, ...rest] = packed as Packed;
  const tools: Fingerprint['tools'] = [];
  for (let at = 0; at < toolsAndCalls.length; at += 2)
    tools.push([toolsAndCalls[at] as string, toolsAndCalls[at + 1] as number]);
  const details: Record<string, unknown> = {};
  // Nulls at the end of the array were left out.
  for (const field of [...NUMBERS, ...FLAGS]) {
    const value = rest.shift();
    if (value != null) details[field] = FLAGS.includes(field) ? value === 1 : value;
  }
  details.models = models === USUAL ? [versions.model] : models;
  // Any other number is a place among the run's tools, from 1.
  details.trajectory = trajectory.map((step) =>
    typeof step === 'string' ? step : step === USUAL ? 'llm' : tools[step - 1]![0],
  );
  // The oldest rows hold their ids only in their metadata.
  const [conversation_id, user_id] = rest as (string | null | undefined)[];
  const ids = idsOf({ conversation_id, user_id, metadata });
  return { status: status === null ? null : STATUSES[status]!, ...ids, versions, metadata, tools, details };
}
