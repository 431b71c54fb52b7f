import type { Fingerprint } from '@agentdrift/contracts';
import { storableName } from './identifier.js';

type Ids = Pick<Fingerprint, 'conversation_id' | 'user_id'>;

const ID_KEY = /^(conversation|session|thread|user)[-_. ]?id$/i;

/** The ids that a run's metadata holds under their usual names, such as `session_id`, `threadId` or `user.id`. */
export function idsInMetadata(metadata: Record<string, unknown> | null | undefined): Ids {
  const found: Record<string, string | undefined> = {};
  for (const key in metadata) {
    const value = metadata[key];
    const name = ID_KEY.exec(key)?.[1]!.toLowerCase();
    if (name && (typeof value === 'number' || (typeof value === 'string' && value !== '')))
      found[name] ??= storableName(String(value));
  }
  return { conversation_id: found.conversation ?? found.thread ?? found.session ?? null, user_id: found.user ?? null };
}
