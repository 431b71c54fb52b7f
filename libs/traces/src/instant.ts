/** A point in time at full precision, which one double cannot hold. */
export interface Instant {
  seconds: number;
  nanos: number;
}

const TIME_OF_DAY = /^[Tt ](\d\d):(\d\d)(?::(\d\d)(?:[.,](\d+))?)? ?(?:[Zz]|UTC|([+-])(\d\d)(?::?(\d\d))?)?$/;
const LAST_SECOND_OF_9999 = 253_402_300_799;
const NANOS_PER_DIGIT = [1e9, 1e8, 1e7, 1e6, 1e5, 1e4, 1e3, 100, 10, 1];

let latestDate = '1970-01-01';
let latestMidnight = 0;

/** Neighbouring times nearly always share their date, so the last one is remembered. */
function midnightSeconds(text: string): number {
  if (text.startsWith(latestDate)) return latestMidnight;
  const date = text.slice(0, 10);
  const midnight = new Date(`${date}T00:00:00Z`);
  if (Number.isNaN(midnight.getTime()) || !midnight.toISOString().startsWith(`${date}T`)) return NaN;
  latestDate = date;
  latestMidnight = midnight.getTime() / 1000;
  return latestMidnight;
}

function digits(text: string, from: number, to: number): number {
  let value = 0;
  for (let i = from; i < to; i++) {
    const digit = text.charCodeAt(i) - 48;
    if (!(digit >= 0 && digit <= 9)) return NaN;
    value = value * 10 + digit;
  }
  return value;
}

function instant(text: string, hour: number, minute: number, second: number, nanos: number): Instant | undefined {
  const seconds = midnightSeconds(text) + hour * 3600 + minute * 60 + second;
  return hour < 24 && minute < 60 && second < 61 && nanos >= 0 && !Number.isNaN(seconds)
    ? { seconds, nanos }
    : undefined;
}

/** Reads an RFC 3339 time. One with no zone is in UTC. */
export function parseInstant(text: string): Instant | undefined {
  const end = text.length - 1;
  // `2026-09-16T09:42:00.000Z` is nearly all traffic, and a pattern match would be a third of a fingerprint's cost.
  if (end > 20 && end < 30 && text[end] === 'Z' && text[19] === '.' && text[10] === 'T' && text[13] === ':') {
    const nanos = digits(text, 20, end) * NANOS_PER_DIGIT[end - 20]!;
    return instant(text, digits(text, 11, 13), digits(text, 14, 16), digits(text, 17, 19), nanos);
  }
  const match = TIME_OF_DAY.exec(text.slice(10));
  if (!match) return undefined;
  const [, hour, minute, second = '0', fraction = '', sign, zoneHours = '0', zoneMinutes = '0'] = match;
  const local = instant(
    text,
    Number(hour),
    Number(minute),
    Number(second),
    Number(fraction.slice(0, 9).padEnd(9, '0')),
  );
  const offset = (Number(zoneHours) * 3600 + Number(zoneMinutes) * 60) * (sign === '-' ? -1 : 1);
  return local && { seconds: local.seconds - offset, nanos: local.nanos };
}

/** Writes a Unix time as RFC 3339. Its size tells its unit: seconds, or milli-, micro- or nanoseconds. */
export function unixToRfc3339(text: string): string | undefined {
  const [, whole, fraction = ''] = /^(\d{9,20})(?:\.(\d+))?$/.exec(text) ?? [];
  if (!whole) return undefined;
  const subsecondDigits = 3 * Math.floor((whole.length - 9) / 3);
  const seconds = Number(whole.slice(0, whole.length - subsecondDigits));
  if (seconds > LAST_SECOND_OF_9999) return undefined;
  const nanos = (whole.slice(whole.length - subsecondDigits) + fraction).slice(0, 9).padEnd(3, '0');
  return `${new Date(seconds * 1000).toISOString().slice(0, 19)}.${nanos}Z`;
}

export const millisBetween = (from: Instant, to: Instant): number =>
  ((to.seconds - from.seconds) * 1e9 + (to.nanos - from.nanos)) / 1e6;

/** Unix milliseconds, to the microsecond. */
export const epochMillis = ({ seconds, nanos }: Instant): number => (seconds * 1e6 + Math.floor(nanos / 1000)) / 1000;

let latestMinute = 0;
let latestMinuteText = '';

/** Writes Unix microseconds as RFC 3339; undefined for 0, which OTLP sends for no time, and past the year 9999. */
export function microsToRfc3339(micros: number): string | undefined {
  const second = Math.floor(micros / 1e6);
  if (!(second > 0 && second <= LAST_SECOND_OF_9999)) return undefined;
  const minute = Math.floor(second / 60);
  if (minute !== latestMinute) latestMinuteText = new Date(minute * 60_000).toISOString().slice(0, 17);
  latestMinute = minute;
  return `${latestMinuteText}${String(second % 60).padStart(2, '0')}.${String(micros % 1e6).padStart(6, '0')}Z`;
}
