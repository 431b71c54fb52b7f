import { z } from 'zod';
import { agentSettingsSchema } from '../settings.js';
import { patchable } from './patchable.js';
import { replaySettingsPatchSchema, replaySettingsViewSchema } from './replay-settings.js';

const config = z
  .unknown()
  .describe("The agent's own prompt, model and routing: any JSON, stored encrypted, with its history");

export const settingsViewSchema = agentSettingsSchema
  .extend({
    config: config.optional().describe('Null until one is saved, and left out for a caller who may not read text'),
    replay: replaySettingsViewSchema.optional(),
  })
  .meta({ id: 'AgentSettings' });
export type SettingsView = z.infer<typeof settingsViewSchema>;

export const settingsPatchSchema = z
  .strictObject({
    ...patchable(agentSettingsSchema.shape),
    config: config.optional(),
    replay: replaySettingsPatchSchema.nullish(),
  })
  .meta({
    id: 'AgentSettingsPatch',
    description: 'A field that is left out stays as it is, and null puts its default back',
  });
export type SettingsPatch = z.infer<typeof settingsPatchSchema>;

export const configHistorySchema = z.object({
  configs: z
    .array(z.object({ revision: z.number().int(), saved_at: z.iso.datetime(), saved_by: z.string(), config }))
    .describe('Newest first'),
});
export type ConfigHistory = z.infer<typeof configHistorySchema>;
