import { z } from 'zod';
import { episodeSchema } from './episode.js';
import { DRIFT_STATUSES, type DriftStatus, findingSchema, nearMissSchema } from './finding.js';
import { dimensionVerdictSchema } from './report.js';

export const storedEpisodeSchema = z
  .object({
    id: z.uuid(),
    agent: z.string(),
    environment: z.string(),
    past: z.boolean().describe('Found in history that was sent later. It alerts nobody'),
    intended: z.boolean().describe('It coincides with an announced release, and is within its budget'),
    over_budget: z
      .array(z.string())
      .optional()
      .describe('The signals beyond the budget of an announced release that it coincides with'),
    found_at: z.iso.datetime().describe('When the platform opened it'),
    models: z.array(z.string()).describe('Those that its runs commonly use'),
    tools: z.array(z.string()),
    ...episodeSchema.shape,
  })
  .meta({ id: 'StoredEpisode' });
export type StoredEpisode = z.infer<typeof storedEpisodeSchema>;

/** The current drift status of one environment of an agent. */
export const judgementSchema = z.object({
  status: z.enum(DRIFT_STATUSES),
  score: z.number().describe('0 to 100, only for sorting'),
  findings: z.array(findingSchema).describe('Worst first'),
  closest: z
    .array(nearMissSchema)
    .optional()
    .describe('With no drift: the moves that came closest to it, and what held each back'),
  missing: z.array(z.string()).describe('Signals that have stopped being recorded'),
  collected: z.object({ runs: z.number(), needed: z.number() }).describe('Progress towards a first baseline'),
  silent_since: z.iso.datetime().nullable().describe('Set while it has sent nothing for longer than is its habit'),
  idle: z
    .boolean()
    .optional()
    .describe('It is silent, but never sent enough for that to show an outage. Nobody is alerted'),
});
export type Judgement = z.infer<typeof judgementSchema>;

export const UNJUDGED: Judgement = {
  status: 'unknown',
  score: 0,
  findings: [],
  missing: [],
  collected: { runs: 0, needed: 30 },
  silent_since: null,
};

export const windowSchema = z.object({ from: z.iso.datetime(), to: z.iso.datetime() });

/** A message on `drift.verdicts`: an environment's status, findings or episodes have changed. */
export const verdictSchema = z
  .object({
    project: z.string(),
    agent: z.string(),
    environment: z.string(),
    sequence: z
      .number()
      .int()
      .describe("Counts the agent's verdicts from 1. Delivery is at least once: skip a number seen before"),
    at: z.iso.datetime(),
    previous_status: z.enum(DRIFT_STATUSES),
    ...judgementSchema.shape,
    window: windowSchema.describe('The trailing hour, which `dimensions` describes'),
    dimensions: z.array(dimensionVerdictSchema),
    episode: storedEpisodeSchema.nullable().describe('The open one'),
    backlog: z
      .boolean()
      .optional()
      .describe('`episode` was found in a backlog, and may end in the rest of it. Its alert waits for a later verdict'),
    ended: z.array(storedEpisodeSchema).describe('Those that ended since the verdict before, apart from past ones'),
  })
  .meta({ id: 'Verdict' });
export type Verdict = z.infer<typeof verdictSchema>;

type Standing = { status: DriftStatus; score: number };

export const worstStatusFirst = (a: Standing, b: Standing): number =>
  DRIFT_STATUSES.indexOf(b.status) - DRIFT_STATUSES.indexOf(a.status) || b.score - a.score;
