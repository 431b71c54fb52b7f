import { z } from 'zod';
import { DRIFT_STATUSES, type DriftStatus, findingSchema } from './finding.js';

/** How one environment of an agent stands. */
export const judgementSchema = z.object({
  status: z.enum(DRIFT_STATUSES),
  score: z.number().describe('0 to 100, only for sorting'),
  findings: z.array(findingSchema).describe('Worst first'),
});
export type Judgement = z.infer<typeof judgementSchema>;

/** A message on `drift.verdicts`: an environment's judgement has changed. */
export const verdictSchema = judgementSchema
  .extend({
    project: z.string(),
    agent: z.string(),
    environment: z.string(),
    sequence: z
      .number()
      .int()
      .describe("Counts the agent's verdicts from 1. Delivery is at least once: skip a number seen before"),
    at: z.iso.datetime(),
    previous_status: z.enum(DRIFT_STATUSES),
  })
  .meta({ id: 'Verdict' });
export type Verdict = z.infer<typeof verdictSchema>;

type Standing = { status: DriftStatus; score: number };

export const worstStatusFirst = (a: Standing, b: Standing): number =>
  DRIFT_STATUSES.indexOf(b.status) - DRIFT_STATUSES.indexOf(a.status) || b.score - a.score;
