import { Redis } from 'ioredis';
import { type Diagnosis, examine, type Note, ok, warning } from './diagnosis.js';

function fixFor(reason: string): string {
  if (/AUTH|WRONGPASS/.test(reason)) return 'Check the user and the password in REDIS_URL.';
  if (/certificate/.test(reason)) return "Name the server's authority in NODE_EXTRA_CA_CERTS.";
  return 'Check that Redis runs, the host and port in REDIS_URL, and whether it needs rediss://.';
}

export function examineRedis(url: string): Promise<Diagnosis[]> {
  const check = async (): Promise<Note[]> => {
    const redis = new Redis(url, { retryStrategy: () => null });
    // A command is only told that the connection closed; the event has the cause.
    const failure = new Promise<never>((_resolve, reject) => redis.on('error', reject));
    const info = await Promise.race([failure, redis.info()]).finally(() => redis.disconnect());
    const field = (name: string): string | undefined => new RegExp(`^${name}:(.*)$`, 'm').exec(info)?.[1];
    const notes = [ok(`version ${field('redis_version')}`)];
    if ((field('maxmemory_policy') ?? 'noeviction') !== 'noeviction')
      notes.push(warning('it may evict jobs, which delays them', 'Set maxmemory-policy to noeviction.'));
    return notes;
  };
  return examine('Redis', check, fixFor);
}
