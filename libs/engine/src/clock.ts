import { HOUR_MS, MINUTE_MS, SECOND_MS } from '@agentdrift/contracts';

/** A run that arrives within this long of its stated end is on time, and implies no clock offset. */
export const MIN_OFFSET_MS = 5 * MINUTE_MS;
/** A run that ended this long before it arrived, by a correct clock, is a backfill rather than live traffic. */
export const HISTORY_MS = HOUR_MS;
/** A clock offset is dropped after this long of runs arriving without any that shows it. */
const FORGET_AFTER_MS = 10 * MINUTE_MS;
/** Senders batch their runs, so delivery delays vary by up to this much even with a single clock. */
const JITTER_MS = 2 * MINUTE_MS;
/** Tells a live agent from an import: a live agent's run times advance at the rate of real time, within this share. */
const PACE_TOLERANCE = 0.2;
const ZONES = { everyMs: 15 * MINUTE_MS, widestMs: 14 * HOUR_MS };
/** How long a delay must stay constant to count as a clock offset. One that matches a time zone is rarely chance. */
const STEADY_FOR_MS = { zone: 5 * SECOND_MS, other: MINUTE_MS };
const MIN_AGREEING = { deliveries: 2, share: 1 / 3 };
/** How many deliveries are kept, and how far apart. Together they cover the longer of `STEADY_FOR_MS`. */
const REMEMBERED = { deliveries: 40, everyMs: 2 * SECOND_MS };
/** One agent's hosts may be in several time zones, each with its own offset. */
const MAX_OFFSETS = 8;

/** Runs that were ingested together. Times are Unix milliseconds. */
export interface Delivery {
  receivedAt: number;
  /** `receivedAt` minus the stated end of the latest run. Negative when the sender's clock is ahead. */
  delayMs: number;
  /** From the end of its earliest run to the end of its latest. */
  spreadMs: number;
}

export interface ClockOffset {
  /** The sender's clock minus the true time. */
  offsetMs: number;
  /** When a run with this offset last arrived. */
  seenAt: number;
}

/** What has been learnt about the senders' clocks in one environment. It is stored as JSON. */
export interface ClockState {
  offsets: ClockOffset[];
  /** Recent deliveries that were not on time, and that no offset explains. */
  unexplained: Delivery[];
}

export const UNKNOWN_CLOCK: ClockState = { offsets: [], unexplained: [] };

export const isOnTime = (delayMs: number): boolean => Math.abs(delayMs) < MIN_OFFSET_MS;

/** The offsets that have not expired, given the start of the environment's latest run. */
export const standingOffsets = ({ offsets }: ClockState, lastRunAt: number): ClockOffset[] =>
  offsets.filter(({ seenAt }) => seenAt > lastRunAt - FORGET_AFTER_MS);

/**
 * The known offset that best explains this delay as a live run from a slow clock, if any does. A run from a fast clock
 * needs no offset, because it is given its arrival time instead.
 */
export function offsetFor(offsets: readonly ClockOffset[], delayMs: number): ClockOffset | undefined {
  if (delayMs < MIN_OFFSET_MS) return undefined;
  const trueDelay = ({ offsetMs }: ClockOffset): number => delayMs + offsetMs;
  return offsets
    .filter((offset) => trueDelay(offset) > -JITTER_MS && trueDelay(offset) < Math.min(HISTORY_MS, delayMs))
    .sort((a, b) => trueDelay(a) - trueDelay(b))[0];
}

const apartMs = (a: Delivery, b: Delivery): number => Math.abs(a.receivedAt - b.receivedAt);

function haveSameDelay(a: Delivery, b: Delivery): boolean {
  if (Math.abs(a.delayMs - b.delayMs) >= Math.min(JITTER_MS, PACE_TOLERANCE * apartMs(a, b))) return false;
  if (apartMs(a, b) < Math.abs(a.delayMs)) return true;
  // A periodic upload job also has a constant delay, though its clock is right. Its runs span a wide range of times, or
  // are under an hour late.
  return Math.max(a.spreadMs, b.spreadMs) < JITTER_MS && Math.abs(a.delayMs) > HISTORY_MS - JITTER_MS;
}

/** Requests in quick succession count as one delivery. */
function remember(deliveries: readonly Delivery[], delivery: Delivery): Delivery[] {
  const close = deliveries.find((other) => apartMs(other, delivery) < REMEMBERED.everyMs);
  if (!close) return [...deliveries, delivery].slice(-REMEMBERED.deliveries);
  const delayMs = Math.min(close.delayMs, delivery.delayMs);
  const spreadMs = Math.max(close.delayMs + close.spreadMs, delivery.delayMs + delivery.spreadMs) - delayMs;
  return deliveries.map((other) => (other === close ? { ...close, delayMs, spreadMs } : other));
}

/** The clock offset implied by this delivery, if enough of the others have had the same delay for long enough. */
function steadyOffset(delivery: Delivery, others: readonly Delivery[]): number | undefined {
  const agreeing = others.filter((other) => haveSameDelay(other, delivery));
  const spanMs = Math.max(...agreeing.map((other) => apartMs(other, delivery)));
  const meanwhile = others.filter((other) => apartMs(other, delivery) <= spanMs);
  if (agreeing.length < Math.max(MIN_AGREEING.deliveries, MIN_AGREEING.share * meanwhile.length)) return undefined;
  const delayMs = Math.min(delivery.delayMs, ...agreeing.map((other) => other.delayMs));
  const zoneMs = Math.round(delayMs / ZONES.everyMs) * ZONES.everyMs;
  const isZone = Math.abs(zoneMs) <= ZONES.widestMs && Math.abs(delayMs - zoneMs) < JITTER_MS / 2;
  if (spanMs < STEADY_FOR_MS[isZone ? 'zone' : 'other']) return undefined;
  return isZone ? -zoneMs : -Math.floor(delayMs / SECOND_MS) * SECOND_MS;
}

/** Updates the state with a delivery that was not on time. Deliveries may come in any order. */
export function observeDelivery({ offsets, unexplained }: ClockState, delivery: Delivery): ClockState {
  const { receivedAt, delayMs } = delivery;
  const known = offsets.find(({ offsetMs }) => Math.abs(delayMs + offsetMs) < JITTER_MS);
  const offsetMs = known?.offsetMs ?? steadyOffset(delivery, unexplained);
  if (offsetMs === undefined) return { offsets, unexplained: remember(unexplained, delivery) };
  const seen = { offsetMs, seenAt: Math.max(receivedAt, known?.seenAt ?? 0) };
  return {
    offsets: [seen, ...offsets.filter((offset) => offset.offsetMs !== offsetMs)].slice(0, MAX_OFFSETS),
    unexplained: unexplained.filter((other) => Math.abs(other.delayMs + offsetMs) >= JITTER_MS),
  };
}
