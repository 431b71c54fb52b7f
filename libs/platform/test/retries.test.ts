import { retryAfterMs } from '@agentdrift/contracts';
import { backoffMs } from '../src/concurrency/backoff.js';

it('doubles a pause up to its limit', () =>
  expect([0, 1, 5, 6, 2000].map((pauses) => backoffMs(pauses))).toEqual([100, 200, 3200, 5000, 5000]));

it('shortens a pause with jitter by at most a quarter', () => {
  const pauses = Array.from({ length: 100 }, () => backoffMs(9, { firstMs: 10, longestMs: 1000, jitter: true }));
  expect(pauses.filter((ms) => ms < 750 || ms > 1000)).toEqual([]);
  expect(new Set(pauses).size).toBeGreaterThan(1);
});

it.each([
  ['7', 7000],
  ['0.5', 500],
  ['Thu, 01 Jan 1970 00:01:00 GMT', 50_000],
  ['Thu, 01 Jan 1970 00:00:01 GMT', 0],
  ['-1', undefined],
  ['soon', undefined],
  [null, undefined],
])('reads a Retry-After of %s as %s ms', (header, ms) => expect(retryAfterMs(header, 10_000)).toBe(ms));
