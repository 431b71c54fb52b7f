import { type Fingerprint, isHash, isIdKey, isLabel } from '@agentdrift/contracts';

/** A value shared by fewer users than this could identify one of them. */
const MIN_USERS = 10;
const LONGEST_NAMED = 40;

/** Whether a metadata value is a short label, and so could be named in a notice. An id never is. */
export const isShortLabel = (key: string, value: string): boolean =>
  value.length <= LONGEST_NAMED && isLabel(key, value) && !isHash(value) && !isIdKey(key);

/**
 * Whether these runs come from many users. If none has a user id, conversations are counted instead, and failing that,
 * runs.
 */
function isSharedByMany(runs: readonly Fingerprint[]): boolean {
  const distinct = (field: 'user_id' | 'conversation_id'): number =>
    new Set(runs.flatMap((run) => run[field] ?? [])).size;
  return (distinct('user_id') || distinct('conversation_id') || runs.length) >= MIN_USERS;
}

/** Whether a report or a notice may name the metadata value that these runs have. */
export const mayBeNamed = (key: string, value: string, runs: readonly Fingerprint[]): boolean =>
  isShortLabel(key, value) &&
  !runs.some(({ conversation_id, user_id }) => value === conversation_id || value === user_id) &&
  isSharedByMany(runs);
