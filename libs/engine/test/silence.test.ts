import { DAY_MS, HOUR_MS, MINUTE_MS } from '@agentdrift/contracts';
import { isIdle, isSilent } from '../src/index.js';

const MONDAY = Date.UTC(2026, 8, 14);

/** The habit of an agent that has 600 runs in each hour that `works`, from `days` before its last run. */
function habit(lastRunAt, days, works = () => true) {
  const hours = [];
  for (let at = Math.floor(lastRunAt / HOUR_MS) * HOUR_MS - days * DAY_MS; at < lastRunAt; at += HOUR_MS) {
    if (works(new Date(at))) hours.push({ at, runs: 600 });
  }
  return { lastRunAt, hours, steady: true };
}

const officeHours = (time) => time.getUTCDay() % 6 !== 0 && time.getUTCHours() >= 9 && time.getUTCHours() < 17;
const silentAfter = (agent, ms) => isSilent(agent, agent.lastRunAt + ms);

it.each([1, 15])('notices a steady agent with %d days of history within a quarter of an hour', (days) => {
  const agent = habit(MONDAY + 12.5 * HOUR_MS, days);
  expect([14, 15].map((minutes) => silentAfter(agent, minutes * MINUTE_MS))).toEqual([false, true]);
});

it('takes nights and weekends as habit, and notices the Monday that does not start', () => {
  const agent = habit(MONDAY - 3 * DAY_MS + 16.9 * HOUR_MS, 15, officeHours);
  expect([1, 12, 63, 66].map((hours) => silentAfter(agent, hours * HOUR_MS))).toEqual([false, false, false, true]);
});

it('waits for three times the longest pause of an agent that is less than a week old', () => {
  const agent = habit(MONDAY + DAY_MS + 16.9 * HOUR_MS, 2, officeHours);
  expect([17, 49].map((hours) => silentAfter(agent, hours * HOUR_MS))).toEqual([false, true]);
});

it('does not call an hourly batch, or a short trial, silent', () => {
  expect(silentAfter({ ...habit(MONDAY + MINUTE_MS, 15), steady: false }, 59 * MINUTE_MS)).toBe(false);
  expect(silentAfter(habit(MONDAY + MINUTE_MS, 1 / 24), DAY_MS)).toBe(false);
});

it.each([0, 10, 30, 50])(
  'notices an agent that ran for 90 minutes from %d past the hour, and then stopped',
  (minute) => {
    const firstRunAt = MONDAY + minute * MINUTE_MS;
    const lastRunAt = firstRunAt + 90 * MINUTE_MS;
    const agent = { ...habit(lastRunAt, minute > 30 ? 2 / 24 : 1 / 24), firstRunAt };
    expect([29, 30, 50].map((minutes) => silentAfter(agent, minutes * MINUTE_MS))).toEqual([false, true, true]);
  },
);

it('calls a short trial idle after half an hour, and an office-hours agent not over a weekend', () => {
  const trial = habit(MONDAY + MINUTE_MS, 1 / 24);
  expect([29, 30].map((minutes) => isIdle(trial, minutes * MINUTE_MS))).toEqual([false, true]);
  const office = habit(MONDAY - 3 * DAY_MS + 16.9 * HOUR_MS, 15, officeHours);
  expect([3, 7].map((days) => isIdle(office, days * DAY_MS))).toEqual([false, true]);
});
