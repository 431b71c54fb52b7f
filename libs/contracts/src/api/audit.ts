import { z } from 'zod';
import { countParameter, nameSchema, rangeQuerySchema } from './parameters.js';

export const AUDIT_KINDS = ['change', 'gate_override', 'text_read', 'sign_in'] as const;
export type AuditKind = (typeof AUDIT_KINDS)[number];

export const auditEntrySchema = z
  .object({
    id: z.number().int(),
    at: z.iso.datetime(),
    project: z.string().nullable().describe('Null for what concerns the installation, such as a sign-in'),
    actor: z.string(),
    kind: z.enum(AUDIT_KINDS),
    action: z.string().describe('The route, such as `POST /agents/{name}/baseline`'),
    summary: z.string().describe('The route in words'),
    target: z.record(z.string(), z.string()).describe("The path's parameters, and the id of anything created"),
    details: z.record(z.string(), z.unknown()).describe('The fields that were sent, with no text or secret'),
    confirmed: z.boolean().describe('False if the request began but was not seen to finish'),
  })
  .meta({ id: 'AuditEntry' });
export type AuditEntry = z.infer<typeof auditEntrySchema>;

/** `GET /api/v1/audit/export` answers with every entry that matches, as CSV. */
export const auditFilterSchema = rangeQuerySchema.omit({ environment: true }).extend({
  kind: z.enum(AUDIT_KINDS).optional(),
  actor: nameSchema.optional().describe('Any part of the name, in any letter case'),
  scope: z
    .enum(['project', 'installation'])
    .default('project')
    .describe('`installation` is every entry, and is for installation administrators'),
});
export type AuditFilter = z.infer<typeof auditFilterSchema>;

/** `GET /api/v1/audit` */
export const auditQuerySchema = auditFilterSchema.extend({
  limit: countParameter(1, 1000).default(100),
  cursor: countParameter(1, Number.MAX_SAFE_INTEGER).optional().describe('`next_cursor` of the page before'),
});
export type AuditQuery = z.infer<typeof auditQuerySchema>;

export const auditListSchema = z.object({
  entries: z.array(auditEntrySchema).describe('Newest first'),
  next_cursor: z.string().nullable(),
});
export type AuditList = z.infer<typeof auditListSchema>;
