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
