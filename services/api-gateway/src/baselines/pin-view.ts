import type { PinView } from '@agentdrift/contracts';
import type { EnvironmentRef, Pin } from '@agentdrift/store';

export const pinView = (environment: EnvironmentRef, pin: Pin): PinView => ({
  environment: environment.name,
  from: pin.range_from.toISOString(),
  to: pin.range_to.toISOString(),
  runs: pin.summary.runs,
  pinned_at: pin.pinned_at.toISOString(),
  pinned_by: pin.pinned_by,
});
