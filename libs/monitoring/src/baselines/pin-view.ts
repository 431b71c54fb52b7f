import type { PinView } from '@agentdrift/contracts';
import type { EnvironmentRef } from '@agentdrift/runs';
import type { Pin } from './pin.entity.js';
import type { PinRepository } from './pin.repository.js';

export const pinView = (environment: EnvironmentRef, pin: Pin): PinView => ({
  environment: environment.name,
  from: pin.range_from.toISOString(),
  to: pin.range_to.toISOString(),
  runs: pin.summary.runs,
  pinned_at: pin.pinned_at.toISOString(),
  pinned_by: pin.pinned_by,
});

/** The environment's pin, and how an answer shows the two. An agent that has no runs has no environment. */
export async function findPin(
  pins: PinRepository,
  environment: EnvironmentRef | undefined,
): Promise<{ pin: Pin | null; shown: { environment: string | null; pin: PinView | null } }> {
  if (!environment) return { pin: null, shown: { environment: null, pin: null } };
  const pin = await pins.find(environment.id);
  return { pin, shown: { environment: environment.name, pin: pin && pinView(environment, pin) } };
}
