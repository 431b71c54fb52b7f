import { z } from 'zod';
import { ROLES } from '../access.js';
import { nameSchema, timeParameter } from './parameters.js';

export const newProjectSchema = z.strictObject({
  name: z
    .string()
    .regex(/^[a-z0-9][a-z0-9._-]{0,62}$/i, 'expected up to 63 letters, digits, dots, hyphens or underscores'),
});
export type NewProject = z.infer<typeof newProjectSchema>;

export const projectChangeSchema = z.strictObject({
  traces_per_second: z.number().int().min(1).max(1e9).nullable().describe("Null takes the installation's default"),
});
export type ProjectChange = z.infer<typeof projectChangeSchema>;

export const projectSchema = z
  .object({ name: z.string(), created_at: z.iso.datetime(), ...projectChangeSchema.shape })
  .meta({ id: 'Project' });
export type ProjectView = z.infer<typeof projectSchema>;
export const projectListSchema = z.object({ projects: z.array(projectSchema) });
export type ProjectList = z.infer<typeof projectListSchema>;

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
export type KeyList = z.infer<typeof keyListSchema>;

export const createdKeySchema = keySchema.extend({ key: z.string().describe('Shown only this once') });
export type CreatedKey = z.infer<typeof createdKeySchema>;

export const emailSchema = z
  .string()
  .trim()
  .toLowerCase()
  .pipe(z.email({ pattern: z.regexes.html5Email, error: 'expected an email address' }).max(254));

/** `POST /api/v1/members` adds a person or a group of the identity provider, or changes the role that they have. */
export const newMemberSchema = z.discriminatedUnion('kind', [
  z.strictObject({ kind: z.literal('person'), name: emailSchema, role: z.enum(ROLES) }),
  z.strictObject({ kind: z.literal('group'), name: nameSchema.trim().min(1).max(256), role: z.enum(ROLES) }),
]);
export type NewMember = z.infer<typeof newMemberSchema>;

export const memberSchema = z
  .object({
    id: z.uuid(),
    kind: z.enum(['person', 'group']),
    name: z.string().describe("A person's email address, or a group as the identity provider names it"),
    role: z.enum(ROLES),
    created_at: z.iso.datetime(),
  })
  .meta({ id: 'Member' });
export type MemberView = z.infer<typeof memberSchema>;
export const memberListSchema = z.object({ members: z.array(memberSchema) });
export type MemberList = z.infer<typeof memberListSchema>;
