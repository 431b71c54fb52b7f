import type { Fingerprint } from '@agentdrift/contracts';
import { groupBy } from '@agentdrift/engine';
import type { Dice } from '../detection/dice.js';

export type Runs = readonly Fingerprint[];
export interface Release {
  baseline: Runs;
  candidate: Runs;
}

const unitOf = (run: Fingerprint): string => run.user_id ?? run.conversation_id ?? run.run_id;

/** Cuts one agent's runs, oldest first, into pairs of periods that each bring `units` new users or conversations on average. */
function periodPairs(runs: Runs, units: number): [Runs, Runs][] {
  const start = runs[0]!.started_at;
  const lengthMs = ((runs.at(-1)!.started_at - start) * units) / new Set(runs.map(unitOf)).size;
  const periods = groupBy(runs, (run) => Math.floor((run.started_at - start) / lengthMs));
  const wholePeriods = Math.max(...periods.keys());
  return Array.from({ length: Math.floor(wholePeriods / 2) }, (_, at) => [
    periods.get(2 * at) ?? [],
    periods.get(2 * at + 1) ?? [],
  ]);
}

/** The releases that one agent's steady traffic can be cut into. No run is in two of them. */
export const ROLLOUTS: Record<string, (runs: Runs, units: number, dice: Dice) => Release[]> = {
  'in turn': (runs, units) => periodPairs(runs, units).map(([baseline, candidate]) => ({ baseline, candidate })),
  'side by side': (runs, units, dice) =>
    periodPairs(runs, units).map((periods) => {
      const both = periods.flat();
      const chosen = new Set([...new Set(both.map(unitOf))].filter(() => dice.chance(0.5)));
      return {
        baseline: both.filter((run) => !chosen.has(unitOf(run))),
        candidate: both.filter((run) => chosen.has(unitOf(run))),
      };
    }),
};

export const REGRESSIONS: Record<string, (run: Fingerprint, dice: Dice) => Fingerprint> = {
  '60% slower': (run) => ({ ...run, latency_ms: run.latency_ms && 1.6 * run.latency_ms }),
  '15% failing': (run, dice) => (dice.chance(0.15) ? { ...run, status: 'error', errors: 1 } : run),
};

export const withoutIds = (runs: Runs): Runs => runs.map((run) => ({ ...run, user_id: null, conversation_id: null }));
