import {
  DEFAULT_ENVIRONMENT,
  IDLE_AFTER_MS,
  isQuietEnvironment,
  LIMITS,
  OTHER,
  OTHER_QUIET,
} from '@agentdrift/contracts';
import { SHORTEST_SILENCE_MS } from '@agentdrift/engine';
import type { Environment } from '@agentdrift/runs';

type Known = Pick<Environment, 'name' | 'archived' | 'last_run_at'>;

export interface Placement<Existing> {
  /** The environment that the run is filed under. */
  name: string;
  /** The idle one that gives up its place. */
  displaced?: Existing;
}

export const isShared = (name: string): boolean => name === OTHER || name === OTHER_QUIET;

/** Production always has a place, and the shared environments take none. */
export const needsPlace = (name: string): boolean => name !== DEFAULT_ENVIRONMENT && !isShared(name);

/**
 * Where a run goes. Quiet environments and those that page have separate limits, so that neither kind crowds out the
 * other. Idleness is measured at the run's own time, so that imported environments do not displace each other in turn.
 */
export function placeRun<Existing extends Known>(
  run: { environment: string; started_at: number },
  environments: readonly Existing[],
  quietEnvironments: readonly string[],
): Placement<Existing> {
  const { environment: name } = run;
  const known = environments.find((candidate) => candidate.name === name);
  if (!needsPlace(name) || known?.archived === false) return { name };
  const quiet = isQuietEnvironment(quietEnvironments, name);
  const ofKind = environments.filter(
    (other) => needsPlace(other.name) && isQuietEnvironment(quietEnvironments, other.name) === quiet,
  );
  const placed = ofKind.filter(({ archived }) => !archived);
  if (placed.length < LIMITS.environmentsPerAgent) return { name };
  const lastRun = ({ last_run_at }: Known): number => last_run_at?.getTime() ?? Infinity;
  const [displaced] = placed
    .filter((other) => lastRun(other) <= run.started_at - IDLE_AFTER_MS)
    .sort((a, b) => lastRun(a) - lastRun(b));
  const canArchive = known !== undefined || ofKind.length - placed.length < LIMITS.archivedEnvironmentsPerAgent;
  return displaced && canArchive ? { name, displaced } : { name: quiet ? OTHER_QUIET : OTHER };
}

/** Whether a shared environment may have fallen silent only because its runs are now filed elsewhere. */
export function wasVacated(
  { name, last_run_at }: Pick<Environment, 'name' | 'last_run_at'>,
  environments: readonly Pick<Environment, 'name' | 'placed_at'>[],
): boolean {
  if (!isShared(name) || !last_run_at) return false;
  // Other replicas go on filing runs under it for a moment.
  const since = last_run_at.getTime() - SHORTEST_SILENCE_MS;
  return environments.some((other) => other.name !== name && (other.placed_at?.getTime() ?? 0) >= since);
}
