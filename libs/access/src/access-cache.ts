import { LRUCache } from 'lru-cache';

/** How long a replica may go on honouring a key, a sign-in or a role that has been taken away. */
const CACHE_MS = 2000;

/** Keeps the look-ups that every request makes off the database. Clearing it does not fail a look-up in flight. */
export const accessCache = <Value extends object>(
  load: (key: string) => Promise<Value | null | undefined>,
): LRUCache<string, Value> =>
  new LRUCache({
    max: 10_000,
    ttl: CACHE_MS,
    ignoreFetchAbort: true,
    fetchMethod: async (key) => (await load(key)) ?? undefined,
  });
