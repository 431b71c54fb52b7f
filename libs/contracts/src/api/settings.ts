import { z } from 'zod';
import { agentSettingsSchema } from '../settings.js';

const config = z
  .unknown()
  .describe("The agent's own prompt, model and routing: any JSON, stored encrypted, with its history");

export const settingsViewSchema = agentSettingsSchema
  .extend({
    config: config.optional().describe('Null until one is saved, and left out for a caller who may not read text'),
  })
  .meta({ id: 'AgentSettings' });
export type SettingsView = z.infer<typeof settingsViewSchema>;

type Patchable<Shape extends Record<string, z.ZodDefault>> = {
  [Name in keyof Shape]: z.ZodOptional<z.ZodNullable<ReturnType<Shape[Name]['unwrap']>>>;
};

/** The same fields as a patch: one that is left out stays as it is, and null puts its default back. */
export const patchable = <Shape extends Record<string, z.ZodDefault>>(shape: Shape): Patchable<Shape> =>
  Object.fromEntries(
    Object.entries(shape).map(([name, field]) => [name, z.nullish(field.unwrap())]),
  ) as Patchable<Shape>;

export const settingsPatchSchema = z
  .strictObject({ ...patchable(agentSettingsSchema.shape), config: config.optional() })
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
