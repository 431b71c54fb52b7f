import { setTimeout as sleep } from 'node:timers/promises';
import { SetupError } from '../setup-error.js';
import { log } from '../telemetry/log.js';

const LONGEST_PAUSE_MS = 5000;

export const backoffMs = (failures: number): number => Math.min(LONGEST_PAUSE_MS, 100 * 2 ** failures);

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
