import { DAY_MS, HOUR_MS, SESSIONS_KEPT } from '@agentdrift/contracts';
import { sessionGapMs } from '../src/sessions/session-capture.js';

/** How far back the sessions of an agent that never rests reach, after it has run for this long. */
function reachAfter(elapsedMs, scheduleSeconds = null) {
  const times = Array(SESSIONS_KEPT).fill(0);
  while (times.at(-1) < elapsedMs) {
    times.push(times.at(-1) + sessionGapMs({ oldestAgeMs: times.at(-1) - times[0], scheduleSeconds }));
    times.shift();
  }
  return times.at(-1) - times[0];
}

it("spreads a busy agent's sessions over most of its life, up to a day or three self-runs", () => {
  expect(reachAfter(HOUR_MS)).toBeGreaterThan(0.7 * HOUR_MS);
  expect(reachAfter(30 * DAY_MS) / DAY_MS).toBeCloseTo(1, 1);
  expect(reachAfter(30 * DAY_MS, 86_400) / DAY_MS).toBeCloseTo(3, 1);
});
