import { DAY_MS, HOUR_MS, MINUTE_MS } from '@agentdrift/contracts';

export const FINE_MS = 5 * MINUTE_MS;
/** Every run is in one bucket of each width, so a range is read from the fewest buckets that cover it. */
export const WIDTHS_MS = [FINE_MS, HOUR_MS, DAY_MS] as const;
/** How far back the finest buckets are read. They are written a day further back, so a reader never meets their edge. */
const FINE_HORIZON_MS = 2 * DAY_MS;
export const FINE_KEPT_MS = FINE_HORIZON_MS + DAY_MS;

/** Unix milliseconds: from inclusive, to exclusive. */
export interface TimeRange {
  from: number;
  to: number;
}

export interface BucketSpan extends TimeRange {
  width: number;
}

export const ALL_TIME: TimeRange = { from: 0, to: 100_000 * DAY_MS };

export const floorTo = (time: number, width: number): number => Math.floor(time / width) * width;
export const ceilTo = (time: number, width: number): number => Math.ceil(time / width) * width;

export const finestWidthAt = (time: number, now: number): number => (time >= now - FINE_HORIZON_MS ? FINE_MS : HOUR_MS);

function cover({ from, to }: TimeRange, level: number): BucketSpan[] {
  if (from >= to) return [];
  const width = WIDTHS_MS[level]!;
  const inner = { from: ceilTo(from, width), to: floorTo(to, width) };
  if (inner.from >= inner.to) return cover({ from, to }, level - 1);
  return [
    ...cover({ from, to: inner.from }, level - 1),
    { ...inner, width },
    ...cover({ from: inner.to, to }, level - 1),
  ];
}

/** The buckets that hold a range, once it is widened to whole five minutes, or to whole hours in the further past. */
export function coveringSpans({ from, to }: TimeRange, now: number): BucketSpan[] {
  const widened = { from: floorTo(from, finestWidthAt(from, now)), to: ceilTo(to, finestWidthAt(to, now)) };
  return cover(widened, WIDTHS_MS.length - 1);
}
