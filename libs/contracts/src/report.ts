import { z } from 'zod';
import { CATEGORIES, DRIFT_STATUSES, findingSchema, SEVERITIES, UNITS } from './finding.js';

const known = z.number().nullable();
const instant = z.string().describe('ISO 8601');
const sides = { baseline: z.number(), current: z.number() };
const flagged = z.boolean().describe('It has a finding');

export const signalRowSchema = z.object({
  signal: z.string(),
  label: z.string(),
  unit: z.enum(UNITS),
  category: z.enum(CATEGORIES),
  baseline: known,
  current: known,
  change: known.describe('Relative for amounts, a difference for rates'),
  baseline_runs: z.number().describe('Runs that recorded it'),
  current_runs: z.number(),
  severity: z.enum(SEVERITIES).nullable().describe("Its finding's, if it has one"),
});
export type SignalRow = z.infer<typeof signalRowSchema>;

const distributionSchema = z.object({
  signal: z.string(),
  bins: z
    .array(z.object({ from: z.number(), to: z.number(), ...sides }))
    .describe(
      'Shares of runs from `from` up to but not including `to`; bins that are empty on both sides are left out',
    ),
});
export type Distribution = z.infer<typeof distributionSchema>;

const usageSideSchema = z.object({
  runs: z.number().describe('The share of runs that use it'),
  per_run: z.number().describe('Uses per run, over all runs'),
  mix: z.number().describe("Its mean share of a run's uses"),
});
const usageRowSchema = z.object({ name: z.string(), baseline: usageSideSchema, current: usageSideSchema, flagged });
export type UsageComparison = z.infer<typeof usageRowSchema>;

export const comparisonSchema = z
  .object({
    status: z.enum(DRIFT_STATUSES),
    score: z.number().describe('0 to 100, only for sorting'),
    baseline_runs: z.number(),
    current_runs: z.number(),
    findings: z.array(findingSchema).describe('Worst first'),
    categories: z.array(
      z.object({ category: z.enum(CATEGORIES), score: z.number(), severity: z.enum(SEVERITIES).nullable() }),
    ),
    signals: z.array(signalRowSchema).describe('Every signal, before and after'),
    distributions: z.array(distributionSchema),
    tools: z.array(usageRowSchema).describe('Flagged first, then the most used; at most 100, as are the next two'),
    transitions: z.array(usageRowSchema.extend({ from: z.string(), to: z.string() })),
    models: z.array(usageRowSchema),
    patterns: z
      .array(z.object({ pattern: z.string(), ...sides }))
      .describe('Shares of runs by their distinct steps in order of first use; `+` marks a step that repeats'),
    missing: z.array(z.string()).describe('Signals that stopped being recorded'),
  })
  .meta({ id: 'Comparison' });
export type Comparison = z.infer<typeof comparisonSchema>;

export const onsetSchema = z
  .object({
    at: instant,
    run_id: z.string().describe('The first run of the changed behaviour'),
    earliest: instant,
    latest: instant,
  })
  .meta({ id: 'Onset' });
export type Onset = z.infer<typeof onsetSchema>;

export const versionChangeSchema = z
  .object({
    field: z.string(),
    from: z.string().nullable().describe('Null when the field was not recorded before'),
    to: z.string(),
    first_seen_at: instant.nullable().describe('For a rollback or a rollout, when the value took over'),
    timing: z.enum(['before', 'at', 'after']).nullable().describe('When it was first seen, against the onset'),
    runs_from_onset: known.describe('Negative when it was first seen before the onset'),
    share: known.describe('Of the runs since the onset, those that have the new value'),
  })
  .meta({ id: 'VersionChange' });
export type VersionChange = z.infer<typeof versionChangeSchema>;

const segmentSchema = z.object({
  source: z.enum(['versions', 'metadata']),
  field: z.string(),
  value: z.string(),
  baseline_share: z.number(),
  current_share: z.number(),
  mix_only: z.boolean().describe('The mix of traffic moved, and the behaviour within each value did not'),
  summary: z.string(),
});
export type Segment = z.infer<typeof segmentSchema>;

const stepChangeSchema = z.object({ name: z.string(), ...sides }).describe('Times per run');
export type StepChange = z.infer<typeof stepChangeSchema>;

const canarySchema = z.object({
  field: z.string(),
  value: z.string(),
  share: z.number().describe('Of the runs since the onset'),
});
export type Canary = z.infer<typeof canarySchema>;

export const explanationSchema = z
  .object({
    summary: z.string().describe('What changed, since when and with which version, in one sentence'),
    onset: onsetSchema.nullable(),
    changes: z.array(versionChangeSchema).describe('They coincide with the change, which does not prove a cause'),
    canary: canarySchema
      .optional()
      .describe(
        "Set when the change is confined to one version: findings and tables are then about that version's runs",
      ),
    where: segmentSchema.nullable(),
    how: z.object({
      summary: z.string().nullable(),
      steps: z.array(stepChangeSchema),
      loops: z.array(stepChangeSchema),
      extra_cost_per_1000_runs_usd: known,
      typical_before: z.array(z.string()).describe('Run ids'),
      typical_after: z.array(z.string()),
    }),
  })
  .meta({ id: 'Explanation' });
export type Explanation = z.infer<typeof explanationSchema>;

export const reportSchema = comparisonSchema.extend({ explanation: explanationSchema }).meta({ id: 'Report' });
export type Report = z.infer<typeof reportSchema>;

export const dimensionVerdictSchema = signalRowSchema
  .omit({ category: true, severity: true })
  .extend({
    status: z.enum(DRIFT_STATUSES),
    change: known.describe('|current - baseline| / max(|baseline|, floor)'),
    within_noise: z.boolean().describe('The noise guard held it at `warn`'),
    reason: z.string(),
  })
  .meta({ id: 'DimensionVerdict' });
export type DimensionVerdict = z.infer<typeof dimensionVerdictSchema>;
