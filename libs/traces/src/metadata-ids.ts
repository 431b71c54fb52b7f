import { ID_FIELDS, ID_KEYS, LIMITS, type RunIds } from '@agentdrift/contracts';
import { storableName } from './identifier.js';

type Metadata = Record<string, unknown> | null | undefined;

/** A trace, a span or a fingerprint, which may have been written before runs had fields for their ids. */
export type Identified = Partial<RunIds> & { metadata?: Metadata };

/** Rules most keys out with one test. */
const MAY_BE_ID_KEY = /id$/i;

/** What programs write for a missing value or for a visitor who has not signed in. */
const MISSING = /^\s*(?:null|none|nil|undefined|nan|n\/a|unknown|anonymous|guest|-)?\s*$/i;
/** What a redaction rule or a mask leaves, such as `[email]`, `<EMAIL_ADDRESS>` or `***`. */
const MASKED = /\[redacted:|^(?:\[[a-z_ ]+\]|<[a-z_ ]+>|\*+)$/i;

/**
 * The value as a conversation or user id, or undefined if it cannot be one. A placeholder would make everyone the same
 * user, and a number too large to be read exactly could collide with another user's.
 */
export function asId(value: unknown): string | undefined {
  if (typeof value !== 'string' && !Number.isSafeInteger(value)) return undefined;
  const text = storableName(String(value));
  return text.length > LIMITS.identifierChars || MISSING.test(text) || MASKED.test(text) ? undefined : text;
}

/** The ids that a run's metadata holds under their usual names, such as `session_id`, `threadId` or `user.id`. */
export function idsInMetadata(metadata: Metadata): RunIds {
  const ids: RunIds = { conversation_id: null, user_id: null };
  const ranks = { conversation_id: Infinity, user_id: Infinity };
  for (const key in metadata) {
    if (!MAY_BE_ID_KEY.test(key)) continue;
    for (const field of ID_FIELDS) {
      const rank = ID_KEYS[field].findIndex((pattern) => pattern.test(key));
      const id = rank >= 0 && rank < ranks[field] ? asId(metadata[key]) : undefined;
      if (id !== undefined) [ids[field], ranks[field]] = [id, rank];
    }
  }
  return ids;
}

/** Each id from its own field, or else from the metadata. */
export function idsOf(run: Identified): RunIds {
  const [conversation_id, user_id] = [asId(run.conversation_id), asId(run.user_id)];
  if (conversation_id !== undefined && user_id !== undefined) return { conversation_id, user_id };
  const found = idsInMetadata(run.metadata);
  return { conversation_id: conversation_id ?? found.conversation_id, user_id: user_id ?? found.user_id };
}
