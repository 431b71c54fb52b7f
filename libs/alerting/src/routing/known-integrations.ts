import { Problem } from '@agentdrift/platform';
import type { Integration } from './integration.repository.js';

/** A mistyped name would otherwise show only when an alert failed to arrive. */
export function refuseUnknown(field: string, names: readonly string[], integrations: readonly Integration[]): void {
  const known = integrations.map(({ name }) => name);
  const unknown = names.find((name) => !known.includes(name));
  if (unknown === undefined) return;
  const reason = `there is no integration named "${unknown}". The project has: ${known.join(', ') || 'none yet'}`;
  throw new Problem(400, `${field}: ${reason}`, { errors: [{ field, reason }] });
}
