import type { IntegrationType } from '@agentdrift/contracts';
import type { StoredTarget } from '../routing/integration.repository.js';

export type TargetOf<Type extends IntegrationType> = Extract<StoredTarget, { type: Type }>;

/** A POST of JSON. */
export interface HttpRequest {
  url: string;
  headers?: Record<string, string>;
  body: string;
}
