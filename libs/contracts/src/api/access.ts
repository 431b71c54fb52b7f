import { z } from 'zod';
import { ROLES } from '../access.js';
import { nameSchema, timeParameter } from './parameters.js';

export const newProjectSchema = z.strictObject({
  name: z
    .string()
    .regex(/^[a-z0-9][a-z0-9._-]{0,62}$/i, 'expected up to 63 letters, digits, dots, hyphens or underscores'),
});
export type NewProject = z.infer<typeof newProjectSchema>;

export const projectSchema = z.object({ name: z.string(), created_at: z.iso.datetime() }).meta({ id: 'Project' });
export type ProjectView = z.infer<typeof projectSchema>;
export const projectListSchema = z.object({ projects: z.array(projectSchema) });

export const newKeySchema = z.strictObject({
  name: nameSchema.min(1).max(100),
  role: z.enum(ROLES),
  expires_at: timeParameter.nullish(),
});
export type NewKey = z.infer<typeof newKeySchema>;

export const keySchema = z
  .object({
    id: z.uuid(),
    name: z.string(),
    role: z.enum(ROLES),
    prefix: z.string(),
    created_at: z.iso.datetime(),
    expires_at: z.iso.datetime().nullable(),
    revoked_at: z.iso.datetime().nullable(),
  })
  .meta({ id: 'ApiKey' });
export type KeyView = z.infer<typeof keySchema>;
export const keyListSchema = z.object({ keys: z.array(keySchema) });

export const createdKeySchema = keySchema.extend({ key: z.string().describe('Shown only this once') });
export type CreatedKey = z.infer<typeof createdKeySchema>;
