import { type Backoff, backoffMs } from '@agentdrift/platform';
import {
  endsIncident,
  HOUR_MS,
  type IntegrationType,
  MINUTE_MS,
  type Notice,
  retryAfterMs,
  SECOND_MS,
} from '@agentdrift/contracts';
import type { ClaimedDelivery, Outcome } from './delivery.repository.js';

const BACKOFF: Backoff = { firstMs: SECOND_MS, longestMs: 5 * MINUTE_MS, jitter: true };
const LONGEST_RETRY_AFTER_MS = HOUR_MS;
const REFRESH_MS = MINUTE_MS;
const REPEAT_END_FOR_MS = 5 * MINUTE_MS;

/** Why an attempt failed. `detail` is shown to anyone who may read the log, so it holds no secret. */
export interface Failure {
  detail: string;
  retry: boolean;
  retryAfterMs?: number;
  /** The target asked never to be called again. */
  gone?: boolean;
  /** Some of its recipients did get it. */
  partial?: boolean;
}

/** The wait that a target's `Retry-After` asks for, up to a limit. */
export function askedWaitMs(header: string | null, now: number): number | undefined {
  const ms = retryAfterMs(header, now);
  return ms ? Math.min(ms, LONGEST_RETRY_AFTER_MS) : undefined;
}

/** Alertmanager forgets an alert that is not sent again, and may miss an end that is sent only once. */
function refreshInMs(type: IntegrationType, notice: Notice, now: number): number | undefined {
  if (type !== 'alertmanager' || !notice.incident) return undefined;
  return endsIncident(notice) && now + REFRESH_MS > Date.parse(notice.at) + REPEAT_END_FOR_MS ? undefined : REFRESH_MS;
}

/** What becomes of a delivery after an attempt. */
export function outcomeOf(
  { state, attempts, last_chance, notice }: ClaimedDelivery,
  type: IntegrationType,
  failure: Failure | undefined,
  now: number,
): Outcome {
  const detail = failure?.detail;
  if (!failure || state === 'delivered') return { state: 'delivered', detail, dueInMs: refreshInMs(type, notice, now) };
  if (!failure.retry || last_chance) return { state: 'failed', detail };
  return { state: 'pending', detail, dueInMs: Math.max(backoffMs(attempts - 1, BACKOFF), failure.retryAfterMs ?? 0) };
}
