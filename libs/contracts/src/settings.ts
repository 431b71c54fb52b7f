import { z } from 'zod';
import { nameSchema } from './api/parameters.js';
import { watchSettingsSchema } from './episode.js';
import { LIMITS } from './limits.js';

const threshold = z.number().positive().max(1000);

export const agentSettingsSchema = z.strictObject({
  monitor: z.boolean().default(true).describe('While off, runs are stored but not judged, and nothing alerts'),
  sample_rate: z.number().min(0).max(1).default(1).describe('The share of runs that are judged, chosen by run id'),
  sensitivity: watchSettingsSchema.shape.sensitivity,
  segment_by: nameSchema
    .min(1)
    .max(LIMITS.indexedMetadataChars)
    .nullable()
    .default(null)
    .describe(watchSettingsSchema.shape.segment_by.description!),
  warn_threshold: threshold
    .default(0.25)
    .describe("A dimension's relative change from a pinned baseline that is `warn`"),
  drift_threshold: threshold
    .default(0.5)
    .describe('The change that is `drift`; applied as no less than `warn_threshold`'),
  noise_guard: z.boolean().default(true).describe('Holds a change that is within noise at `warn`'),
  block_saves_on_regression: z
    .boolean()
    .default(false)
    .describe('Refuses a save of these settings while the last hour is `drift` against the pinned baseline'),
  alert_integrations: z
    .array(nameSchema.min(1).max(100))
    .max(20)
    .default([])
    .describe("The integrations that this agent's alerts go to, by name; with none, the project's routes decide"),
  realert_minutes: z
    .number()
    .positive()
    .max(100_000)
    .nullable()
    .default(null)
    .describe("Null takes the installation's default"),
  max_alerts: z
    .number()
    .int()
    .min(0)
    .max(100_000)
    .nullable()
    .default(null)
    .describe("Per episode; 0 is no limit, and null the installation's default"),
});
export type AgentSettings = z.infer<typeof agentSettingsSchema>;

/** Saves that change only these settings are never blocked, so that alerts can be rerouted during an incident. */
export const ALERT_SETTINGS = ['alert_integrations', 'realert_minutes', 'max_alerts'] as const;

// Not strict: during a rolling upgrade, a newer release may have stored a setting that this one does not know.
const storedSettingsSchema = z.compile(z.object(agentSettingsSchema.shape));

/** An agent's stored settings, with the defaults filled in. */
export const settingsOf = (agent: { settings: Record<string, unknown> }): AgentSettings =>
  storedSettingsSchema.parse(agent.settings);

/** The name under which a `segment_by` key's values can be compared like a version field's. */
export const segmentField = (key: string): string => `metadata.${key}`;

/** The inverse of `segmentField`. Undefined for a field that is not a metadata key. */
export const segmentKey = (field: string): string | undefined =>
  field.startsWith(segmentField('')) ? field.slice(segmentField('').length) : undefined;
