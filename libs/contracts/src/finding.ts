import { z } from 'zod';

export const CATEGORIES = ['trajectory', 'tool', 'model', 'latency', 'error', 'cost', 'quality', 'guardrail'] as const;
export const SEVERITIES = ['low', 'medium', 'high'] as const;
/** From best to worst. An agent shows its worst environment. */
export const DRIFT_STATUSES = ['unknown', 'stable', 'warn', 'drift'] as const;
export const UNITS = ['count', 'ms', 'tokens', 'usd', 'chars', 'score', 'share'] as const;

export type Unit = (typeof UNITS)[number];
export type Category = (typeof CATEGORIES)[number];
export type Severity = (typeof SEVERITIES)[number];
export type DriftStatus = (typeof DRIFT_STATUSES)[number];

export const findingSchema = z
  .object({
    signal: z.string(),
    subject: z.string().nullable().describe('The tool, transition or model, where the signal is about one'),
    category: z.enum(CATEGORIES),
    severity: z.enum(SEVERITIES),
    baseline: z.number().nullable(),
    current: z.number().nullable(),
    change: z.number().nullable().describe('Relative for amounts, a difference for rates, a divergence for mixes'),
    direction: z.enum(['worse', 'better', 'changed']),
    rule: z.enum(['comparison', 'watch', 'threshold']).describe('What raised it'),
    summary: z.string().describe('The finding in one sentence'),
    carried_by: z
      .enum(['user', 'conversation'])
      .optional()
      .describe('Set when the move is gone without the runs of one of these. It is then `warn`, and opens no episode'),
    evidence: z.object({
      test: z.string(),
      statistic: z.number().nullable(),
      p_value: z.number().nullable(),
      baseline_runs: z.number(),
      current_runs: z.number(),
    }),
  })
  .meta({ id: 'Finding' });
export type Finding = z.infer<typeof findingSchema>;

/** Why a signal that moved is not reported as a change, in the words that reports use. */
export const HOLD_REASONS = {
  too_few_runs: 'too few runs have recorded it',
  noise: 'it is within noise',
  too_small: 'it is less than the least change that matters',
  rhythm: 'it is usual at this time of day or week',
  one_user: 'it rests on one user',
  one_conversation: 'it rests on one conversation',
  one_burst: 'it rests on one burst of runs',
  mix: 'the mix of traffic accounts for it',
  still_running: 'longer runs may still be going',
} as const;
export type HoldReason = keyof typeof HOLD_REASONS;

export const nearMissSchema = z
  .object({
    signal: z.string(),
    subject: z.string().nullable(),
    summary: z.string().describe('The move, and what held it back, in one sentence'),
    held_by: z.enum(Object.keys(HOLD_REASONS) as [HoldReason, ...HoldReason[]]),
    evidence: z.number().describe('The log-likelihood ratio, after allowing for runs that resemble each other'),
    needed_evidence: z.number(),
  })
  .meta({ id: 'NearMiss' });
export type NearMiss = z.infer<typeof nearMissSchema>;
