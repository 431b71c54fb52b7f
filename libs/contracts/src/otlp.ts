import { z } from 'zod';
import { spanSchema } from './trace.js';

/**
 * How long to wait for a missing span before its run is built without it. OpenTelemetry exporters send every five
 * seconds by default, so a span that ended with its run arrives at most one batch later.
 */
export const OTLP_GAP_WAIT_SECONDS = 6;

const flag = z.literal(true).optional();
const versions = z.record(z.string(), z.string()).optional();

export const mappedSpanSchema = z.object({
  trace_id: z.string(),
  span_id: z.string(),
  parent_id: z.string().optional(),
  start: z.number().describe('Unix microseconds; 0 if not recorded'),
  end: z.number(),
  entry: flag.describe('The span is the root within its process: it has no parent, or a remote one'),
  invocation: flag.describe('The span covers one whole invocation of an agent'),
  failed: flag,
  service: z.string(),
  agent: z.string().optional(),
  conversation_id: z.string().optional(),
  user_id: z.string().optional(),
  versions,
  resource_versions: versions,
  metadata: z.record(z.string(), z.unknown()).optional(),
  scores: z.array(z.number()).optional(),
  response_id: z.string().optional(),
  received_at: z.number().optional().describe('When it was ingested, in Unix milliseconds. Its first consumer sets it'),
  step: spanSchema.optional().describe('Absent for a span that is not about AI, such as an HTTP request'),
});
/** An OpenTelemetry span translated into this product's fields, before it is assembled into a run. */
export type MappedSpan = z.infer<typeof mappedSpanSchema>;

/** An evaluation made after its run was sent. */
export interface LateScore {
  run_id: string;
  score: number;
}
