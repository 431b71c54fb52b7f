import { DAY_MS } from '@agentdrift/contracts';
import { acceptEpisode, look } from '../src/index.js';
import { numberOf, Platform, traffic } from './watched.js';

const BATCH = 100;

/** Sends runs with no score, and each one's score `lag` runs later. Gives each look, by the runs scored so far. */
function scoredLate(lag, scores) {
  const runs = traffic(5)(lag + scores.length).map((run) => ({ ...run, eval_score: null }));
  const scored = scores.map((score, at) => ({ ...runs[at], eval_score: score + 0.01 * (at % 7) }));
  const platform = new Platform();
  platform.send(runs.slice(0, lag));
  const looks = [];
  for (let from = 0; from < scores.length; from += BATCH) {
    const arrivals = runs.slice(lag + from, lag + from + BATCH);
    looks.push(platform.act(look, { arrivals, revised: scored.slice(from, from + BATCH) }));
  }
  return { platform, looks };
}

const times = (count, score) => Array.from({ length: count }, () => score);

test.each([0, 200, 400, 1500, 9000])('a fall in scores that come %i runs late is caught, and placed', (lag) => {
  const { platform, looks } = scoredLate(lag, [...times(1000, 0.9), ...times(300, 0.4)]);
  expect(looks.flatMap(({ missing }) => missing)).toEqual([]);
  expect(looks.findIndex(({ status }) => status === 'drift')).toBe(10);
  expect(platform.episodes).toMatchObject([{ findings: [{ signal: 'eval_score', direction: 'worse' }] }]);
  expect(Math.abs(numberOf(platform.episodes[0].onset.run_id) - 1000)).toBeLessThan(3);
});

test('the episode ends when the late scores recover', () => {
  const { platform } = scoredLate(2000, [...times(500, 0.9), ...times(200, 0.4), ...times(200, 0.9)]);
  expect(platform.episodes).toMatchObject([{ resolution: { reason: 'recovered' } }]);
});

test('it can be accepted', () => {
  const { platform } = scoredLate(2000, [...times(500, 0.9), ...times(200, 0.4)]);
  expect(platform.act(acceptEpisode).status).toBe('stable');
  const revised = traffic(5)(900)
    .slice(700)
    .map((run, at) => ({ ...run, eval_score: 0.4 + 0.01 * (at % 7) }));
  expect(platform.act(look, { arrivals: [], revised }).status).toBe('stable');
  expect(platform.episodes).toMatchObject([{ resolution: { reason: 'accepted' } }]);
});

test('it ends for want of data a week after the last score', () => {
  const { platform } = scoredLate(2000, [...times(500, 0.9), ...times(200, 0.4)]);
  platform.now += 8 * DAY_MS;
  platform.send([]);
  expect(platform.episodes).toMatchObject([{ resolution: { reason: 'no_data' } }]);
});
