import { z } from 'zod';

export const DEFAULT_ENVIRONMENT = 'production';

const measured = z.number().nullable();
const observed = z.boolean().nullable();

/** A run's behaviour, with no prompt or answer text. `null` means not recorded, and is left out of every statistic. */
export const fingerprintSchema = z.object({
  run_id: z.string(),
  agent: z.string(),
  environment: z.string(),
  conversation_id: z.string().nullable(),
  user_id: z.string().nullable(),
  started_at: z.number().describe('Unix milliseconds, with microseconds in the fraction'),
  status: z.enum(['success', 'error', 'blocked']).nullable(),
  eval_score: measured,
  steps: measured,
  llm_calls: measured,
  tool_calls: measured,
  retries: measured,
  errors: measured,
  guardrail_blocks: measured,
  latency_ms: measured,
  input_tokens: measured,
  output_tokens: measured,
  cost_usd: measured,
  response_chars: measured,
  refused: observed,
  safety_flagged: observed,
  schema_valid: observed,
  tools: z.array(z.tuple([z.string(), z.number()])).describe('Each tool with its number of calls'),
  models: z.array(z.string()),
  trajectory: z.array(z.string()).describe('The steps in order: `llm`, a tool or step by name, or `blocked:NAME`'),
  versions: z.record(z.string(), z.string()),
  metadata: z.record(z.string(), z.string()),
});
export type Fingerprint = z.infer<typeof fingerprintSchema>;

/** The fields that identify a run's conversation and user. */
export const ID_FIELDS = ['conversation_id', 'user_id'] as const;
export type IdField = (typeof ID_FIELDS)[number];
export type RunIds = Pick<Fingerprint, IdField>;

/** The order in which runs are judged: by start, then by id. */
export function byStart(a: Fingerprint, b: Fingerprint): number {
  return a.started_at - b.started_at || (a.run_id < b.run_id ? -1 : Number(a.run_id > b.run_id));
}
