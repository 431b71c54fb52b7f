import { z } from 'zod';
import {
  embeddingsSchema,
  replayLimitsSchema,
  replayTargetSchema,
  variantNameSchema,
  variantSchema,
} from '../replay.js';
import { patchable } from './patchable.js';

const keyState = { has_api_key: z.boolean() };
const ignoredKeyState = { has_api_key: z.boolean().optional().describe('Ignored, so that a view can be sent back') };

export const replaySettingsViewSchema = replayLimitsSchema
  .extend({
    target: replayTargetSchema.omit({ api_key: true }).extend(keyState).nullable(),
    embeddings: embeddingsSchema.omit({ api_key: true }).extend(keyState).nullable(),
    variants: z
      .record(z.string(), variantSchema.partial({ system_prompt: true, parameters: true }))
      .describe('`system_prompt` and `parameters` are left out for a caller who may not read text'),
  })
  .meta({ id: 'ReplaySettings' });
export type ReplaySettingsView = z.infer<typeof replaySettingsViewSchema>;

export const replaySettingsPatchSchema = z
  .strictObject({
    ...patchable(replayLimitsSchema.shape),
    target: z.strictObject({ ...patchable(replayTargetSchema.shape), ...ignoredKeyState }).nullish(),
    embeddings: z.strictObject({ ...patchable(embeddingsSchema.shape), ...ignoredKeyState }).nullish(),
    variants: z.record(variantNameSchema, z.strictObject(patchable(variantSchema.shape)).nullable()).nullish(),
  })
  .meta({
    id: 'ReplaySettingsPatch',
    description: 'The target, the embeddings model and each variant merge field by field, and null removes one',
  });
export type ReplaySettingsPatch = z.infer<typeof replaySettingsPatchSchema>;
