import { endsIncident, HOUR_MS, type IntegrationType, MINUTE_MS, type Notice, SECOND_MS } from '@agentdrift/contracts';
import type { ClaimedDelivery, Settlement } from './delivery.repository.js';

const LONGEST_BACKOFF_MS = 5 * MINUTE_MS;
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

/** Reads seconds or an HTTP date. */
export function retryAfterMs(header: string | null, now: number): number | undefined {
  if (!header) return undefined;
  const ms = /^\d+(\.\d+)?$/.test(header) ? Number(header) * SECOND_MS : Date.parse(header) - now;
  return ms > 0 ? Math.min(ms, LONGEST_RETRY_AFTER_MS) : undefined;
}

/** Alertmanager forgets an alert that is not sent again, and may miss an end that is sent only once. */
function refreshInMs(type: IntegrationType, notice: Notice, now: number): number | undefined {
  if (type !== 'alertmanager' || !notice.incident) return undefined;
  return endsIncident(notice) && now + REFRESH_MS > Date.parse(notice.at) + REPEAT_END_FOR_MS ? undefined : REFRESH_MS;
}

/** What becomes of a delivery after an attempt. */
export function settlementOf(
  { state, attempts, last_chance, notice }: ClaimedDelivery,
  type: IntegrationType,
  failure: Failure | undefined,
  now: number,
): Settlement {
  const detail = failure?.detail;
  if (!failure || state === 'delivered') return { state: 'delivered', detail, dueInMs: refreshInMs(type, notice, now) };
  if (!failure.retry || last_chance) return { state: 'failed', detail };
  const backoffMs = Math.min(LONGEST_BACKOFF_MS, SECOND_MS * 2 ** (attempts - 1)) * (0.75 + Math.random() / 4);
  return { state: 'pending', detail, dueInMs: Math.max(backoffMs, failure.retryAfterMs ?? 0) };
}
