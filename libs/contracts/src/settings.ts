import { z } from 'zod';
import { LIMITS } from './limits.js';

export const agentSettingsSchema = z
  .strictObject({
    monitor: z.boolean().default(true).describe('While off, runs are stored but not judged, and nothing alerts'),
    sample_rate: z.number().min(0).max(1).default(1).describe('The share of runs that are judged, chosen by run id'),
    segment_by: z
      .string()
      .min(1)
      .max(LIMITS.indexedMetadataChars)
      .nullable()
      .default(null)
      .describe("A metadata key, such as a tenant or an intent, whose values' mix may shift"),
  })
  .meta({ id: 'AgentSettings' });
export type AgentSettings = z.infer<typeof agentSettingsSchema>;

/** An agent's stored settings, with the defaults filled in. */
export const settingsOf = (agent: { settings: Record<string, unknown> }): AgentSettings =>
  agentSettingsSchema.parse(agent.settings);

/** The name under which a `segment_by` key's values can be compared like a version field's. */
export const segmentField = (key: string): string => `metadata.${key}`;
