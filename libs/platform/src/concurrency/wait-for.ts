import { setTimeout as sleep } from 'node:timers/promises';
import { SetupError } from '../setup-error.js';
import { log } from '../telemetry/log.js';
import { backoffMs } from './backoff.js';

/** Tries until it works, so that services and what they depend on can start in any order. */
export async function waitFor<T>(what: string, attempt: () => Promise<T>): Promise<T> {
  for (let failures = 0; ; failures++) {
    try {
      return await attempt();
    } catch (error) {
      if (error instanceof SetupError) throw error;
      log.warn({ reason: (error as Error).message || (error as { code?: string }).code }, `waiting for ${what}`);
      await sleep(backoffMs(failures));
    }
  }
}
