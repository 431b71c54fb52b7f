import { z } from 'zod';
import { LIMITS } from './limits.js';

export const SPAN_TYPES = ['llm', 'tool', 'retrieval', 'memory', 'guardrail', 'custom'] as const;
export const STATUSES = ['success', 'error', 'blocked'] as const;
export type SpanType = (typeof SPAN_TYPES)[number];
export type Status = (typeof STATUSES)[number];

const textOrNumber = z.union([z.string(), z.number()], { error: 'expected a string or a number' });
const time = textOrNumber.describe('An RFC 3339 time, or a Unix time in seconds, milli-, micro- or nanoseconds');
const status = z.string().describe(`${STATUSES.join(', ')}; in any letter case`);
const amount = z.number().min(0).max(1e12);
const metadata = z.record(z.string(), z.unknown());
const cut = z.boolean().optional().describe('Some of its text was over a limit, and was cut');

const measuredOutputSchema = z
  .object({
    chars: amount.nullable().describe('Null if it held no text, or had been cut'),
    reads_as_refusal: z.boolean().nullable().describe('Null if it held no text'),
    finish_reason: z.string().max(LIMITS.identifierChars).optional(),
  })
  .describe('What `output` was like before it was redacted. The server sets it, and an export carries it');
export type MeasuredOutput = z.infer<typeof measuredOutputSchema>;

export const sentSpanSchema = z.object({
  span_id: textOrNumber.nullish(),
  parent_id: textOrNumber.nullish(),
  type: z.string().describe(`${SPAN_TYPES.join(', ')}; in any letter case`),
  name: textOrNumber.nullish(),
  status: status.nullish(),
  started_at: time.nullish(),
  ended_at: time.nullish(),
  model: z.string().nullish(),
  provider: z.string().nullish(),
  input_tokens: amount.nullish().describe('Cached tokens included'),
  output_tokens: amount.nullish(),
  cached_tokens: amount.nullish(),
  cost_usd: amount.nullish(),
  finish_reason: z.string().nullish(),
  streamed: z.boolean().nullish(),
  refused: z.boolean().nullish(),
  safety_flagged: z.boolean().nullish(),
  schema_valid: z.boolean().nullish(),
  output_chars: amount.nullish().describe("The answer's length before any cutting"),
  request: z.unknown().optional().describe('Messages, tools and parameters in full, for replay'),
  input: z.unknown().optional(),
  output: z.unknown().optional(),
  measured_output: measuredOutputSchema.optional(),
  error: z.unknown().optional(),
  metadata: metadata.nullish(),
  cut,
});

/** A trace as people send it. `decodeTrace` turns it into a {@link Trace}. */
export const sentTraceSchema = z.object({
  run_id: textOrNumber.describe('Unique within the project; a run sent again counts once'),
  agent: textOrNumber,
  conversation_id: textOrNumber
    .nullish()
    .describe("Default: the metadata's `conversation_id`, `thread_id` or `session_id`, in any usual spelling"),
  user_id: textOrNumber.nullish().describe("Default: the metadata's `user_id`, in any usual spelling"),
  status: status.nullish(),
  incomplete: z.boolean().nullish().describe('Its end was never recorded: it is listed, but kept out of statistics'),
  eval_score: z.number().min(-1e12).max(1e12).nullish(),
  started_at: time.nullish(),
  ended_at: time.nullish(),
  versions: z
    .record(
      z.string(),
      z.union([z.string(), z.number(), z.boolean(), z.null()], { error: 'expected a string or a number' }),
    )
    .nullish(),
  metadata: metadata.nullish(),
  input: z.unknown().optional(),
  output: z.unknown().optional(),
  measured_output: measuredOutputSchema.optional(),
  error: z.unknown().optional(),
  spans: z.array(sentSpanSchema).max(LIMITS.spansPerTrace).nullish(),
});

export type SentSpan = z.infer<typeof sentSpanSchema>;
export type SentTrace = z.infer<typeof sentTraceSchema>;

export const spanSchema = sentSpanSchema.extend({
  span_id: z.string().optional(),
  parent_id: z.string().optional(),
  type: z.enum(SPAN_TYPES),
  name: z.string(),
  status: z.enum(STATUSES),
  started_at: z.string().optional(),
  ended_at: z.string().optional(),
});

export const traceSchema = sentTraceSchema.extend({
  run_id: z.string(),
  agent: z.string(),
  conversation_id: z.string().optional(),
  user_id: z.string().optional(),
  status: z.enum(STATUSES).optional(),
  started_at: z.string().optional(),
  ended_at: z.string().optional(),
  versions: z.record(z.string(), z.string()),
  spans: z.array(spanSchema).optional(),
  cut,
});

/** A span after validation, with every field in its canonical form. */
export type Span = z.infer<typeof spanSchema>;
/** A trace after validation: every field is in its canonical form and within its limit. */
export type Trace = z.infer<typeof traceSchema>;

export const rejectionSchema = z.object({
  index: z.number().int().describe('Position in the request, from 0'),
  run_id: z.string().nullable(),
  field: z.string().nullable(),
  reason: z.string(),
});
export type Rejection = z.infer<typeof rejectionSchema>;

export const ingestRequestSchema = z.object({ traces: z.array(sentTraceSchema).max(LIMITS.tracesPerRequest) });
export const ingestResultSchema = z.object({ accepted: z.number().int(), rejected: z.array(rejectionSchema) });
export type IngestResult = z.infer<typeof ingestResultSchema>;
