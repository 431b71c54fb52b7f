import { z } from 'zod';
import { LIMITS } from '../limits.js';
import { countParameter, nameSchema, rangeQuerySchema } from './parameters.js';
import { idsQuerySchema } from './runs.js';

const MAX_PATTERNS = 20;
const LONGEST_PATTERN = 500;
const MAX_DAYS = 3650;

export const customPatternSchema = z.strictObject({
  name: z
    .string()
    .regex(/^[a-z][a-z0-9_]{0,31}$/i, 'expected up to 32 letters, digits or underscores')
    .describe('A match is replaced with `[redacted:NAME]`'),
  pattern: nameSchema.min(1).max(LONGEST_PATTERN).describe('RE2 syntax: no backreferences or lookaround'),
});
export type CustomPattern = z.infer<typeof customPatternSchema>;

const redactionSchema = z.strictObject({
  secrets: z.boolean().describe('API keys, tokens, passwords in URLs and private keys'),
  cards: z.boolean().describe('Payment card numbers'),
  emails: z.boolean(),
  phones: z.boolean(),
  patterns: z.array(customPatternSchema).max(MAX_PATTERNS),
  store_text: z.boolean().describe('If false, no prompt, answer, request or error text is stored. Signals are kept.'),
});
export type RedactionSettings = z.infer<typeof redactionSchema>;

const days = z.number().int().min(1).max(MAX_DAYS);

const retentionSchema = z.strictObject({
  trace_days: days.describe('Trace bodies, sessions and replay results, in days from arrival'),
  fingerprint_days: days.describe('Runs and their fingerprints'),
  summary_days: days.describe('Summaries and episodes'),
});
export type RetentionSettings = z.infer<typeof retentionSchema>;

export const privacySettingsSchema = z
  .object({ redaction: redactionSchema, retention: retentionSchema })
  .meta({ id: 'PrivacySettings' });
export type PrivacySettings = z.infer<typeof privacySettingsSchema>;

/** What is left out stays as it is. `patterns` replaces the whole list. */
export const privacyChangeSchema = z.strictObject({
  redaction: redactionSchema.partial().optional(),
  retention: retentionSchema.partial().optional(),
});
export type PrivacyChange = z.infer<typeof privacyChangeSchema>;

export const DEFAULT_PRIVACY: PrivacySettings = {
  redaction: { secrets: true, cards: true, emails: false, phones: false, patterns: [], store_text: true },
  retention: { trace_days: 30, fingerprint_days: 90, summary_days: 400 },
};

export const changedPrivacy = (settings: PrivacySettings, change: PrivacyChange): PrivacySettings => ({
  redaction: { ...settings.redaction, ...change.redaction },
  retention: { ...settings.retention, ...change.retention },
});

const identifier = z.string().min(1).max(LIMITS.identifierChars);
const sentId = z
  .union([identifier, z.int()], { error: 'expected an id, as a string or a whole number' })
  .transform(String);

export const newErasureSchema = z.discriminatedUnion('kind', [
  z.strictObject({ kind: z.literal('run'), run_id: identifier }),
  z.strictObject({ kind: z.literal('conversation'), conversation_id: sentId }),
  z.strictObject({ kind: z.literal('user'), user_id: sentId }),
  z.strictObject({ kind: z.literal('agent'), agent: identifier }),
  z.strictObject({
    kind: z.literal('metadata'),
    key: identifier,
    value: z.union([z.string().min(1).max(LIMITS.textChars), z.number(), z.boolean()]).transform(String),
  }),
  z.strictObject({ kind: z.literal('project'), project: identifier.describe("The project's name, to confirm") }),
]);
export type NewErasure = z.infer<typeof newErasureSchema>;

export const erasureSchema = z
  .object({
    id: z.uuid(),
    kind: z.enum(['run', 'conversation', 'user', 'agent', 'metadata', 'project']),
    subject: z
      .string()
      .describe(
        "The run's id, the agent, the project, or the metadata key. Never a metadata value, a conversation or a user.",
      ),
    status: z.enum(['running', 'done']),
    runs: z.number().int().describe('Erased so far'),
    requested_by: z.string(),
    requested_at: z.iso.datetime(),
    finished_at: z.iso.datetime().nullable(),
  })
  .meta({ id: 'Erasure' });
export type ErasureView = z.infer<typeof erasureSchema>;

export const erasuresQuerySchema = z.object({
  limit: countParameter(1, 1000).default(100),
  offset: countParameter(0, 1e9).default(0),
});
export type ErasuresQuery = z.infer<typeof erasuresQuerySchema>;

export const erasureListSchema = z.object({ erasures: z.array(erasureSchema).describe('Newest first') });
export type ErasureList = z.infer<typeof erasureListSchema>;

export const exportQuerySchema = rangeQuerySchema.extend({
  ...idsQuerySchema.shape,
  agent: nameSchema.optional().describe("With none, all the project's agents"),
});
export type ExportQuery = z.infer<typeof exportQuerySchema>;

export const encryptionKeySchema = z
  .object({
    id: z.string(),
    active: z.boolean().describe('New data is encrypted with it'),
    created_at: z.iso.datetime(),
    needed_until: z.iso.datetime().nullable().describe('A re-encryption that begins after this retires it'),
  })
  .meta({ id: 'EncryptionKey' });
export type EncryptionKeyView = z.infer<typeof encryptionKeySchema>;

export const encryptionKeyListSchema = z.object({ keys: z.array(encryptionKeySchema).describe('Newest first') });
export type EncryptionKeyList = z.infer<typeof encryptionKeyListSchema>;

export const resealProgressSchema = encryptionKeyListSchema.extend({
  done: z.boolean(),
  resealed: z.number().int().describe('Values so far'),
  unreadable: z.number().int().describe('Damaged values. While there are any, no key is retired'),
});
export type ResealProgress = z.infer<typeof resealProgressSchema>;
