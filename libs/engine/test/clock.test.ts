import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from '@agentdrift/contracts';
import { observeDelivery, offsetFor, UNKNOWN_CLOCK } from '../src/index.js';

/** Spread evenly over [0, 1), with no pattern. */
const scatter = (at) => Math.abs(Math.sin(at + 1) * 43_758.5453) % 1;

/** The offsets that are known after `count` deliveries, one every `everyMs`. */
function offsetsAfter(count, everyMs, delayOf) {
  let state = UNKNOWN_CLOCK;
  for (let at = 0; at < count; at++)
    state = observeDelivery(state, { receivedAt: at * everyMs, delayMs: delayOf(at), spreadMs: 0 });
  return state.offsets.map(({ offsetMs }) => offsetMs).sort((a, b) => a - b);
}

it.each([-5, -3.5, 1, 5.75, 14])('learns a zone %d hours from UTC within seconds', (hours) => {
  expect(offsetsAfter(14, 500, (at) => -hours * HOUR_MS + 200 * scatter(at))).toEqual([hours * HOUR_MS]);
});

it.each([
  ['a run a day', 3, DAY_MS, 5 * SECOND_MS],
  ['a run an hour', 3, HOUR_MS, 5 * SECOND_MS],
  ['a batch of one run a minute', 8, MINUTE_MS, MINUTE_MS],
])('learns the zone of an agent that sends %s', (_name, count, everyMs, jitterMs) => {
  expect(offsetsAfter(count, everyMs, (at) => 4 * HOUR_MS + jitterMs * scatter(at))).toEqual([-4 * HOUR_MS]);
});

it.each([22 * MINUTE_MS, 400 * DAY_MS])('needs a minute for an offset of %d ms, which no zone has', (delayMs) => {
  expect([55, 65].map((count) => offsetsAfter(count, SECOND_MS, () => delayMs))).toEqual([[], [-delayMs]]);
});

it('learns the zones of hosts that take turns', () => {
  expect(offsetsAfter(30, 2100, (at) => (at % 2 ? 5 : 8) * HOUR_MS)).toEqual([-8 * HOUR_MS, -5 * HOUR_MS]);
});

it.each([
  ['quickly', (at) => 14 * HOUR_MS - at * 20 * SECOND_MS],
  ['at twice its pace', (at) => 5.2 * HOUR_MS - at * SECOND_MS],
  ['at half its pace', (at) => 4.9 * HOUR_MS + at * 500],
  ['in no order', (at) => HOUR_MS + 13 * HOUR_MS * scatter(at)],
  ['as one batch, again and again', (at) => 5 * HOUR_MS + at * SECOND_MS],
])('sees no offset in history that is sent %s', (_name, delayOf) => {
  expect(offsetsAfter(2000, SECOND_MS, delayOf)).toEqual([]);
});

it.each([
  ['every half hour, in two requests', HOUR_MS / 2, [15 * MINUTE_MS], 15 * MINUTE_MS],
  ['every seven minutes', 7 * MINUTE_MS, [5.5 * MINUTE_MS], MINUTE_MS],
  ['every night, two hours after midnight', DAY_MS, [18, 10, 2].map((hours) => hours * HOUR_MS), 8 * HOUR_MS],
])('sees no offset in runs that are uploaded %s', (_name, everyMs, delays, spreadMs) => {
  const deliveries = Array.from({ length: 20 }, (_, turn) =>
    delays.map((delayMs, at) => ({ receivedAt: turn * everyMs + at * 100, delayMs, spreadMs })),
  );
  expect(deliveries.flat().reduce(observeDelivery, UNKNOWN_CLOCK).offsets).toEqual([]);
});

it('corrects the runs that the offset makes live, and leaves history and runs that are on time', () => {
  const corrected = (offsetMs, minutes) =>
    minutes.map((delay) => offsetFor([{ offsetMs, seenAt: 0 }], delay * MINUTE_MS) !== undefined);
  expect(corrected(-5 * HOUR_MS, [0, 200, 300, 340, 400])).toEqual([false, false, true, true, false]);
  expect(corrected(HOUR_MS / 2, [-30, 0, 20])).toEqual([false, false, false]);
});
