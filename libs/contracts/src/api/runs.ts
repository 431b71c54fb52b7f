import { z } from 'zod';
import { fingerprintSchema } from '../fingerprint.js';
import { STATUSES, traceSchema } from '../trace.js';
import { countParameter, nameSchema, rangeQuerySchema } from './parameters.js';

const pair = nameSchema.regex(/^[^=]+=/, 'expected NAME=VALUE');
const pairs = z
  .union([pair, z.array(pair)])
  .transform((given) => Object.fromEntries([given].flat().map((text) => text.split(/=(.*)/s, 2) as [string, string])));

export const idsQuerySchema = z.object({
  conversation_id: nameSchema.min(1).optional().describe('Runs of this conversation'),
  user_id: nameSchema.min(1).optional().describe('Runs of this user'),
});

export const runsQuerySchema = rangeQuerySchema.extend({
  ...idsQuerySchema.shape,
  limit: countParameter(1, 1000).default(50),
  offset: countParameter(0, 100_000).default(0),
  cursor: z.string().optional().describe('`next_cursor` of the page before'),
  status: z.enum(STATUSES).optional(),
  tool: nameSchema.optional().describe('Runs that called this tool'),
  version: pairs.optional().describe('FIELD=VALUE; may be repeated'),
  metadata: pairs.optional().describe('KEY=VALUE; may be repeated'),
});
export type RunsQuery = z.infer<typeof runsQuerySchema>;

export const runSummarySchema = fingerprintSchema
  .pick({
    run_id: true,
    agent: true,
    environment: true,
    conversation_id: true,
    user_id: true,
    status: true,
    eval_score: true,
    versions: true,
    metadata: true,
  })
  .extend({
    started_at: z.string(),
    counted: z.boolean().describe('False for a run that is kept out of the statistics'),
    fingerprint: fingerprintSchema
      .omit({
        run_id: true,
        agent: true,
        environment: true,
        conversation_id: true,
        user_id: true,
        started_at: true,
        status: true,
        versions: true,
        metadata: true,
      })
      .extend({ success: z.boolean().nullable(), tools: z.record(z.string(), z.number()).describe('Calls by tool') }),
  })
  .meta({ id: 'RunSummary' });
export type RunSummary = z.infer<typeof runSummarySchema>;

export const runListSchema = z.object({ runs: z.array(runSummarySchema), next_cursor: z.string().nullable() });
export type RunList = z.infer<typeof runListSchema>;

export const runSchema = runSummarySchema
  .extend(
    traceSchema.pick({
      ended_at: true,
      input: true,
      output: true,
      error: true,
      metadata: true,
      cut: true,
      incomplete: true,
    }).shape,
  )
  .extend({
    spans: traceSchema.shape.spans.unwrap().describe('In the order that they started'),
    text_hidden: z.literal(true).optional().describe('The caller may not read text, so all of it is left out'),
  })
  .meta({ id: 'Run' });
export type Run = z.infer<typeof runSchema>;
