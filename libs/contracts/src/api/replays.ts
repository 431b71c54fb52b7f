import { z } from 'zod';
import { UNITS } from '../finding.js';
import { REPLAY_STATUSES, SESSIONS_KEPT } from '../replay.js';
import { dimensionVerdictSchema } from '../report.js';
import { countParameter, nameSchema } from './parameters.js';

const known = z.number().nullable();
const count = z.number().int();

export const callMeasuresSchema = z
  .object({
    latency_ms: known,
    input_tokens: known,
    output_tokens: known,
    cost_usd: known,
    response_chars: known,
    refused: z.boolean().nullable(),
    safety_flagged: z.boolean().nullable(),
    schema_valid: z.boolean().nullable(),
  })
  .meta({ id: 'CallMeasures' });
export type CallMeasures = z.infer<typeof callMeasuresSchema>;

export const callAnswerSchema = z
  .object({
    text: z.string().nullable(),
    tool_calls: z.array(z.object({ name: z.string(), arguments: z.unknown() })),
  })
  .meta({ id: 'CallAnswer' });
export type CallAnswer = z.infer<typeof callAnswerSchema>;

export const sessionSchema = z
  .object({
    id: z.uuid(),
    run_id: z.string(),
    environment: z.string(),
    model: z.string(),
    captured_at: z.iso.datetime(),
    measures: callMeasuresSchema,
  })
  .meta({ id: 'ReplaySession' });
export type SessionView = z.infer<typeof sessionSchema>;

export const sessionListSchema = z.object({ sessions: z.array(sessionSchema).describe('Newest first') });
export type SessionList = z.infer<typeof sessionListSchema>;

export const sessionDetailSchema = sessionSchema.extend({
  request: z.record(z.string(), z.unknown()).describe("Messages, tools and parameters, in the provider's own shape"),
  answer: callAnswerSchema,
});
export type SessionDetail = z.infer<typeof sessionDetailSchema>;

export const newReplaySchema = z
  .strictObject({
    target: nameSchema.min(1).optional().describe('The agent whose target is called. Default: the same agent'),
    variant: nameSchema.min(1).optional().describe("One of the target agent's variants"),
    environment: nameSchema.optional().describe('Only the sessions of this environment'),
    max_sessions: z.int().min(1).max(SESSIONS_KEPT).optional().describe("Default: the target agent's setting"),
  })
  .default({});
export type NewReplay = z.infer<typeof newReplaySchema>;

export const replayAssessmentSchema = z.object({
  verdict: z.enum(['pass', 'fail', 'inconclusive']).nullable().describe('Set once it has completed'),
  reasons: z.array(z.string()).describe('Why the verdict is not a pass'),
  tool_agreement: known.describe('Of the pairs that call tools, the share that call the same ones'),
  argument_agreement: known.describe('The share that also give them the same arguments'),
  paired: z
    .array(
      z.object({
        signal: z.string(),
        label: z.string(),
        unit: z.enum(UNITS),
        pairs: count.describe('Sessions in which both sides recorded it'),
        recorded: z.number(),
        replayed: z.number(),
      }),
    )
    .describe('Means, side by side'),
  dimensions: z.array(
    dimensionVerdictSchema.extend({
      against: z
        .enum(['pin', 'self_run', 'recorded'])
        .nullable()
        .describe("The target's pinned baseline, its latest self-run, or the recorded sessions"),
    }),
  ),
});
export type ReplayAssessment = z.infer<typeof replayAssessmentSchema>;

export const replaySchema = z
  .object({
    id: z.uuid(),
    trigger: z.enum(['manual', 'schedule']),
    requested_by: z.string(),
    status: z.enum(REPLAY_STATUSES).describe('`stopped`: a limit was reached'),
    source: z.string(),
    target: z.string(),
    variant: z.string().nullable(),
    environment: z.string().nullable(),
    self_run: z.boolean().describe("Once completed, it counts in the agent's dimensions and charts"),
    created_at: z.iso.datetime(),
    started_at: z.iso.datetime().nullable(),
    finished_at: z.iso.datetime().nullable(),
    total: count,
    done: count.describe('Errors included'),
    passed: count.nullable().describe('Answers within 0.2 of the recorded ones; null with no embeddings model'),
    errors: count,
    quality: known.describe('The share that passed'),
    distance: known.describe('The mean cosine distance'),
    cost_usd: known.describe('Null for a model with no price'),
    charged_usd: z.number().describe('Counted against the limits: also the most that unanswered calls could cost'),
    charged_tokens: z.number(),
    failure_reason: z.string().nullable().describe('Why it failed or stopped'),
    ...replayAssessmentSchema.shape,
  })
  .meta({ id: 'Replay' });
export type ReplayView = z.infer<typeof replaySchema>;

export const replayListSchema = z.object({
  replays: z.array(replaySchema).describe('Those with this agent as source or target, newest first'),
  schedule: z.object({
    next_run_at: z.iso.datetime().nullable(),
    failures: count.describe('Failed self-runs in a row'),
    suspended_at: z.iso.datetime().nullable(),
  }),
  spent_today_usd: z.number(),
});
export type ReplayList = z.infer<typeof replayListSchema>;

export const pairSchema = z.object({
  distance: known,
  difference: z.number().describe('Only for sorting: distance, and changes of tools, refusal, validity and length'),
  tools: z.enum(['same', 'other_arguments', 'different']).nullable().describe('Null if neither side calls any'),
  identical: z.boolean(),
  error: z.string().nullable(),
  recorded: callMeasuresSchema,
  replayed: callMeasuresSchema.nullable(),
});
export type Pair = z.infer<typeof pairSchema>;

export const pairTextSchema = z.object({
  prompt: z.string().describe("The request's last message"),
  recorded: callAnswerSchema,
  replayed: callAnswerSchema.nullable(),
  error_detail: z.string().nullable().describe("In the provider's words"),
});
export type PairText = z.infer<typeof pairTextSchema>;

export const replayResultSchema = pairSchema
  .extend({
    session_id: z.uuid(),
    run_id: z.string(),
    text: pairTextSchema.optional().describe('Left out for a caller who may not read text'),
  })
  .meta({ id: 'ReplayResult' });
export type ReplayResultView = z.infer<typeof replayResultSchema>;

export const replayResultsQuerySchema = z.object({
  limit: countParameter(1, SESSIONS_KEPT).default(SESSIONS_KEPT),
  offset: countParameter(0, SESSIONS_KEPT).default(0),
});
export type ReplayResultsQuery = z.infer<typeof replayResultsQuerySchema>;

export const replayResultListSchema = z.object({
  results: z.array(replayResultSchema).describe('The pairs that differ most come first, and errors last'),
});
export type ReplayResultList = z.infer<typeof replayResultListSchema>;
