import { z } from 'zod';
import { findingSchema, SEVERITIES } from './finding.js';
import { explanationSchema, onsetSchema, versionChangeSchema } from './report.js';

export const SENSITIVITIES = ['low', 'normal', 'high'] as const;
export const RESOLUTION_REASONS = [
  'recovered',
  'accepted',
  'superseded',
  'unpinned',
  'monitoring_off',
  'no_data',
] as const;

export type Sensitivity = (typeof SENSITIVITIES)[number];
export type ResolutionReason = (typeof RESOLUTION_REASONS)[number];

/** What each reason says about the agent. Only `recovered` says that it is back to normal. */
export const RESOLUTION_SUMMARIES: Record<ResolutionReason, string> = {
  recovered: 'Its behaviour is back within its baseline.',
  accepted: 'The changed behaviour was accepted as the new normal.',
  superseded: 'A further change opened a new episode.',
  unpinned: 'The pin that it was measured against was removed. That does not mean that its behaviour has changed.',
  monitoring_off: 'It is no longer judged, so its state is unknown.',
  no_data: 'There are no runs left to judge, so whether it still drifts is unknown.',
};

const instant = z.string().describe('ISO 8601');

export const watchSettingsSchema = z.object({
  sensitivity: z
    .enum(SENSITIVITIES)
    .default('normal')
    .describe('`high` catches changes sooner and allows ten times the false episodes; `low` allows a tenth'),
  segment_by: z
    .string()
    .min(1)
    .nullable()
    .default(null)
    .describe('A metadata or version field. A pure shift of traffic between its values is `warn`, not `drift`'),
});
export type WatchSettings = z.infer<typeof watchSettingsSchema>;

export const resolutionSchema = z.object({
  reason: z.enum(RESOLUTION_REASONS),
  run_id: z.string().describe('The latest run when the episode ended'),
  at: instant,
});
export type Resolution = z.infer<typeof resolutionSchema>;

export const episodeSchema = z
  .object({
    ordinal: z.number().describe('Counts from 1 within an agent and environment'),
    onset: onsetSchema,
    opened_run_id: z.string().describe('The latest run when the episode opened'),
    opened_at: instant,
    resolution: resolutionSchema.nullable().describe('Null while the episode is open'),
    supersedes: z.number().nullable().describe('The ordinal of the episode that this one took over from'),
    severity: z.enum(SEVERITIES).describe("Its worst finding's"),
    improvement_only: z.boolean(),
    findings: z.array(findingSchema).describe('Worst first'),
    changes: z.array(versionChangeSchema).describe('They coincide with the onset, which does not prove a cause'),
    explanation: explanationSchema,
  })
  .meta({ id: 'Episode' });
export type Episode = z.infer<typeof episodeSchema>;

export const coincidenceSchema = z
  .object({
    agent: z.string(),
    environment: z.string(),
    ordinal: z.number(),
    models: z.array(z.string()).describe('Those that both agents use'),
    tools: z.array(z.string()),
  })
  .describe("Another agent's episode that began at the same time, on a shared model or tool")
  .meta({ id: 'Coincidence' });
export type Coincidence = z.infer<typeof coincidenceSchema>;
