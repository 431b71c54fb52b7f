import { z } from 'zod';
import { sentTraceSchema } from '../trace.js';
import { countParameter } from './parameters.js';

const score = sentTraceSchema.shape.eval_score.unwrap().unwrap();

export const newScoreSchema = z
  .object({ eval_score: score.optional(), score: score.optional().describe('Another name for `eval_score`') })
  .refine((sent) => (sent.eval_score === undefined) !== (sent.score === undefined), 'expected {"eval_score": NUMBER}');
export type NewScore = z.infer<typeof newScoreSchema>;

export const acceptedScoreSchema = z.object({ run_id: z.string(), eval_score: z.number() });
export type AcceptedScore = z.infer<typeof acceptedScoreSchema>;

export const DEAD_LETTERS_PER_RESEND = 100;

export const deadLetterIdSchema = z.string().regex(/^[\da-f]{16}$/, "expected a dead letter's id");

export const deadLetterSchema = z
  .object({
    id: z.string(),
    origin: z.string().describe('Topic, partition and offset'),
    reason: z.string(),
    bytes: z.number().int(),
    created_at: z.iso.datetime(),
  })
  .meta({ id: 'DeadLetter' });
export type DeadLetterView = z.infer<typeof deadLetterSchema>;

export const deadLettersQuerySchema = z.object({
  limit: countParameter(1, 1000).default(100),
  offset: countParameter(0, 1e9).default(0),
});
export type DeadLettersQuery = z.infer<typeof deadLettersQuerySchema>;

export const deadLetterListSchema = z.object({ dead_letters: z.array(deadLetterSchema), total: z.number().int() });
export type DeadLetterList = z.infer<typeof deadLetterListSchema>;

export const deadMessageSchema = z.object({ headers: z.record(z.string(), z.string()), value_base64: z.string() });
export type DeadMessage = z.infer<typeof deadMessageSchema>;

export const resendRequestSchema = z.strictObject({
  ids: z.array(deadLetterIdSchema).min(1).max(DEAD_LETTERS_PER_RESEND),
});
export type ResendRequest = z.infer<typeof resendRequestSchema>;

export const resendResultSchema = z.object({
  resent: z.number().int(),
  failed: z.array(z.object({ id: z.string(), reason: z.string() })),
});
export type ResendResult = z.infer<typeof resendResultSchema>;
