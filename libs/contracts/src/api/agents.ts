import { z } from 'zod';
import { DRIFT_STATUSES } from '../finding.js';
import { LIMITS } from '../limits.js';
import { dimensionVerdictSchema, reportSchema } from '../report.js';
import { judgementSchema } from '../verdict.js';
import { pinSchema } from './baselines.js';
import { episodeViewSchema } from './episodes.js';
import { pagingSchema } from './paging.js';
import { countParameter, environmentQuerySchema, nameSchema, rangeQuerySchema } from './parameters.js';

export const agentsQuerySchema = z.object({
  search: nameSchema.optional().describe('Part of the name, in any letter case'),
  status: z.enum(DRIFT_STATUSES).optional(),
  limit: countParameter(1, LIMITS.agentsPerProject).default(LIMITS.agentsPerProject),
  offset: countParameter(0, LIMITS.agentsPerProject).default(0),
});
export type AgentsQuery = z.infer<typeof agentsQuerySchema>;

export const SPARKLINE_HOURS = 48;
export const SPARKLINES_PER_PAGE = 200;

const sparklineSchema = z
  .object({
    runs: z.array(z.number().int()).describe(`In each of the last ${SPARKLINE_HOURS} hours, oldest first`),
    drifting: z.array(z.boolean()).describe('Whether an episode covers some of that hour'),
  })
  .meta({ id: 'Sparkline' });
export type Sparkline = z.infer<typeof sparklineSchema>;

export const agentSummarySchema = judgementSchema
  .pick({ status: true, score: true, findings: true, collected: true, silent_since: true })
  .extend({
    name: z.string(),
    monitor: z.boolean(),
    runs: z.number().int(),
    pending_runs: z.number().int().describe('Of `runs`, those that the status does not reflect yet'),
    dropped_runs: z
      .number()
      .int()
      .describe('Runs that were not judged, because a different run has their id. A day with none clears it'),
    last_run_at: z.iso.datetime().nullable(),
    sparkline: sparklineSchema.optional().describe(`Given when \`limit\` is at most ${SPARKLINES_PER_PAGE}`),
  })
  .meta({ id: 'AgentSummary' });
export type AgentSummary = z.infer<typeof agentSummarySchema>;

export const agentListSchema = z.object({
  agents: z.array(agentSummarySchema).describe('Worst first, each with its three worst findings'),
  total: z.number().int(),
  statuses: z
    .object({ unknown: z.int(), stable: z.int(), warn: z.int(), drift: z.int() })
    .describe('Of the agents that match `search`'),
});
export type AgentList = z.infer<typeof agentListSchema>;

export const driftQuerySchema = environmentQuerySchema.extend({
  window: countParameter(1, 10_000).optional().describe('Compare this many of the latest runs…'),
  baseline: countParameter(1, 10_000).optional().describe('…with this many before them'),
});
export type DriftQuery = z.infer<typeof driftQuerySchema>;

export const driftReportSchema = reportSchema
  .extend({
    agent: z.string(),
    monitor: z.boolean(),
    ...judgementSchema.pick({ closest: true, collected: true, silent_since: true }).shape,
    episode: episodeViewSchema
      .nullable()
      .describe('The open one. The report is then its baseline against the runs since its onset'),
    paging: pagingSchema,
    pin: pinSchema.nullable(),
    dimensions: z.array(dimensionVerdictSchema).describe('The trailing hour against the pin'),
    environment: z.string().nullable().describe('The one asked for, or else the worst'),
    environments: z.array(z.object({ name: z.string(), status: z.enum(DRIFT_STATUSES), runs: z.number().int() })),
  })
  .meta({ id: 'DriftReport' });
export type DriftReport = z.infer<typeof driftReportSchema>;

export const compareQuerySchema = rangeQuerySchema.extend({
  field: nameSchema.min(1).describe('A version field'),
  a: nameSchema.describe('The value taken as the baseline'),
  b: nameSchema,
});
export type CompareQuery = z.infer<typeof compareQuerySchema>;

export const versionListSchema = z.object({
  versions: z.array(
    z.object({
      field: z.string(),
      value: z.string(),
      runs: z.number().int(),
      first_seen: z.iso.datetime(),
      last_seen: z.iso.datetime(),
    }),
  ),
});
export type VersionList = z.infer<typeof versionListSchema>;
