import { SECOND_MS } from './time.js';

/** The wait that a `Retry-After` header asks for, given as seconds or as a date. Undefined if it is neither. */
export function retryAfterMs(header: string | null, now: number): number | undefined {
  if (!header) return undefined;
  if (/^\d+(\.\d+)?$/.test(header)) return Number(header) * SECOND_MS;
  // `Date.parse` alone would read "-1" as a date.
  const ms = /\d:\d/.test(header) ? Date.parse(header) - now : NaN;
  return Number.isNaN(ms) ? undefined : Math.max(0, ms);
}
