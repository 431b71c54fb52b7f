import { performance } from 'node:perf_hooks';

/** Unix time in milliseconds, with a fraction. */
export type Clock = () => number;

const MAX_SKEW_MS = 50;
const THREE_DIGITS = Array.from({ length: 1000 }, (_, n) => String(n).padStart(3, '0'));

const clockFrom = (origin: number): Clock => {
  return () => origin + performance.now();
};

let anchored = clockFrom(performance.timeOrigin);

/**
 * A monotonic clock for one run. It is set to the wall clock again at the start of a run if it has drifted, as after a
 * suspend.
 */
export function systemClock(): Clock {
  if (Math.abs(anchored() - Date.now()) > MAX_SKEW_MS) anchored = clockFrom(Date.now() - performance.now());
  return anchored;
}

let latestSecond = NaN;
let latestPrefix = '';

/** RFC 3339, to the microsecond. */
export function formatTime(millis: number): string {
  const total = Math.round(millis * 1000);
  const second = Math.floor(total / 1e6);
  if (second !== latestSecond) {
    latestPrefix = new Date(second * 1000).toISOString().slice(0, 20);
    latestSecond = second;
  }
  const micros = (total - second * 1e6) | 0;
  return `${latestPrefix}${THREE_DIGITS[(micros / 1000) | 0]! + THREE_DIGITS[micros % 1000]!}Z`;
}
