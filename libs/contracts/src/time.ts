export const SECOND_MS = 1000;
export const MINUTE_MS = 60 * SECOND_MS;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

/** An environment with no run for this long can be evicted when the agent is at its limit and a new one appears. */
export const IDLE_AFTER_MS = DAY_MS;

const LENGTHS: [atLeastMs: number, unitMs: number, unit: string][] = [
  [2 * DAY_MS, DAY_MS, 'days'],
  [HOUR_MS, HOUR_MS, 'h'],
  [MINUTE_MS, MINUTE_MS, 'min'],
  [0, SECOND_MS, 's'],
];

/** A length of time, as in "5 h". */
export function roughly(ms: number): string {
  const [, unitMs, unit] = LENGTHS.find(([atLeastMs]) => Math.abs(ms) >= atLeastMs)!;
  return `${Math.round(Math.abs(ms) / unitMs).toLocaleString('en-US')} ${unit}`;
}

export const isoTime = (epochMs: number): string => new Date(epochMs).toISOString();
