import { HOUR_MS, MINUTE_MS, retryAfterMs, SECOND_MS } from '@agentdrift/contracts';

const UNIT_MS = { h: HOUR_MS, m: MINUTE_MS, s: SECOND_MS, ms: 1 };

/** The header that says how much is left, with the one that says when it is topped up. */
const ALLOWANCES = [
  ...['requests', 'tokens'].map((of) => [`x-ratelimit-remaining-${of}`, `x-ratelimit-reset-${of}`]),
  ...['requests', 'input-tokens', 'output-tokens'].map((of) => [
    `anthropic-ratelimit-${of}-remaining`,
    `anthropic-ratelimit-${of}-reset`,
  ]),
] as [remaining: string, reset: string][];

/** Reads a length such as 6m0.5s, or anything that `Retry-After` may hold. NaN for anything else. */
function millisUntil(text: string | null, now: number): number {
  if (text === null || !/^([\d.]+(ms|h|m|s))+$/.test(text)) return retryAfterMs(text, now) ?? NaN;
  const parts = [...text.matchAll(/([\d.]+)(ms|h|m|s)/g)];
  return parts.reduce((sum, [, amount, unit]) => sum + Number(amount) * UNIT_MS[unit as keyof typeof UNIT_MS], 0);
}

/** How long an answer's headers ask callers to wait; undefined if they do not. */
export function askedWaitMs(headers: Headers, now: number): number | undefined {
  const explicit = [Number(headers.get('retry-after-ms') ?? NaN), millisUntil(headers.get('retry-after'), now)];
  const untilReset = ALLOWANCES.filter(([remaining]) => headers.get(remaining) === '0')
    .map(([, reset]) => millisUntil(headers.get(reset), now))
    .filter(Number.isFinite);
  return explicit.find(Number.isFinite) ?? (untilReset.length > 0 ? Math.max(...untilReset) : undefined);
}
