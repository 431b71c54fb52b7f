import { SEVERITIES, type StoredEpisode } from '@agentdrift/contracts';
import type { ChangeKinds } from './incident.js';

/** Slower is one kind of change, and more refusals another. Improvements are left out, since they page nobody. */
export function changeKinds({ findings }: Pick<StoredEpisode, 'findings'>): ChangeKinds {
  const kinds: ChangeKinds = {};
  for (const { category, direction, baseline, current, severity } of findings) {
    if (direction === 'better') continue;
    const kind = `${category} ${direction} ${(current ?? 0) < (baseline ?? 0) ? 'down' : 'up'}`;
    if (!includesChange(kinds, { [kind]: severity })) kinds[kind] = severity;
  }
  return kinds;
}

/** Whether `known` has every kind of change that is in `change`, at least as severely. */
export const includesChange = (known: ChangeKinds, change: ChangeKinds): boolean =>
  Object.entries(change).every(
    ([kind, severity]) => kind in known && SEVERITIES.indexOf(known[kind]!) >= SEVERITIES.indexOf(severity),
  );
