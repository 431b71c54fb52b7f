import { z } from 'zod';
import { findingSchema } from './finding.js';
import { signalRowSchema } from './report.js';

const verdictSchema = z.enum(['pass', 'fail', 'inconclusive']);
export type GateVerdict = z.infer<typeof verdictSchema>;

const gateCheckSchema = signalRowSchema.omit({ category: true, severity: true }).extend({
  verdict: verdictSchema,
  worst_case: z.number().nullable().describe("The largest regression that the runs leave open, in the signal's unit"),
  tolerance: z.number().describe('A pass needs the worst case to be below this'),
});
export type GateCheck = z.infer<typeof gateCheckSchema>;

export const gateSchema = z
  .object({
    verdict: verdictSchema,
    reason: z.string(),
    baseline_runs: z.number(),
    current_runs: z.number(),
    checks: z.array(gateCheckSchema).describe('Failed first, then inconclusive'),
    other_changes: z.array(findingSchema).describe('Changes that are no regression. They do not decide the verdict.'),
  })
  .meta({ id: 'Gate' });
export type Gate = z.infer<typeof gateSchema>;
