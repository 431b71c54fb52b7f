import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from '@agentdrift/contracts';
import { epochMillis, parseInstant } from './instant.js';

const UNIT_MS: Record<string, number> = { s: SECOND_MS, m: MINUTE_MS, h: HOUR_MS, d: DAY_MS };

export const SINCE_FORMS = 'a time such as 2026-09-16T09:00Z, or a length such as 30m, 24h or 7d';

function parseTime(text: string, now: number, direction: 1 | -1): number {
  const [, amount, unit] = /^(\d+(?:\.\d+)?)\s*([smhd])$/i.exec(text.trim()) ?? [];
  if (unit) return now + direction * Number(amount) * UNIT_MS[unit.toLowerCase()]!;
  const instant = parseInstant(text) ?? parseInstant(`${text}T00:00`);
  return instant ? epochMillis(instant) : NaN;
}

/** Unix milliseconds, from a time or from how long ago it was; else NaN. A time with no zone is UTC, as in a trace. */
export const parseSince = (text: string, now: number): number => parseTime(text, now, -1);

/** Like `parseSince`, but a length such as `30m` counts forward from now. */
export const parseUntil = (text: string, now: number): number => parseTime(text, now, 1);
