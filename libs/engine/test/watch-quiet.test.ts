import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from '@agentdrift/contracts';
import { seeded } from './sample-runs.js';
import { LOOPING, numberOf, Platform, RELEASE, scan, traffic } from './watched.js';

test.each([1, 2, 3])('an unchanged agent opens nothing (seed %i)', (seed) => {
  expect(scan(traffic(seed)(5000)).episodes).toEqual([]);
});

test('outliers are normal', () => {
  expect(scan(traffic(4)(4000, (chance) => ({ slowdown: chance < 0.005 ? 200 : 1 }))).episodes).toEqual([]);
});

test('latency that wanders by a tenth is normal', () => {
  const runs = traffic(5)(4000, (_, ms) => ({ slowdown: 1 + 0.06 * Math.sin(ms / (97 * MINUTE_MS)) }));
  expect(scan(runs).episodes).toEqual([]);
});

test('runs of one conversation are not taken for independent evidence', () => {
  const random = seeded(6);
  let slowdown = 1;
  const runs = traffic(6)(4000, (chance) => ({
    slowdown: (slowdown = chance < 0.2 ? 0.5 + 1.5 * random() : slowdown),
  }));
  expect(scan(runs).episodes).toEqual([]);
});

test('releases that change nothing open nothing', () => {
  const runs = traffic(7)(4000, (_, ms) => ({ versions: { git_commit: `c${Math.floor(ms / (5 * HOUR_MS))}` } }));
  expect(scan(runs).episodes).toEqual([]);
});

test('a slower fallback model that is used now and then is no release', () => {
  const usual = { versions: { model: 'small' } };
  const fallback = { slowdown: 3, models: ['large', 'small'], versions: { model: 'large+small' } };
  const next = traffic(8);
  expect(scan([...next(60, usual), ...next(2000, (chance) => (chance < 0.02 ? fallback : usual))]).episodes).toEqual(
    [],
  );
});

describe('at five runs a second', () => {
  test.each([20, 100])('a burst of %i seconds is warn, and opens nothing', (seconds) => {
    const next = traffic(9, 200);
    const platform = new Platform();
    platform.send(next(3000));
    expect(platform.send(next(5 * seconds, { slowdown: 4 })).status).toBe('warn');
    expect(platform.send(next(3000)).status).toBe('stable');
    expect(platform.episodes).toEqual([]);
  });

  test('a silent change opens once it has lasted two minutes', () => {
    const next = traffic(10, 200);
    const [episode] = scan([...next(3000), ...next(1000, { slowdown: 4 })]).episodes;
    const waited = Date.parse(episode.opened_at) - Date.parse(episode.onset.at);
    expect(waited).toBeGreaterThanOrEqual(2 * MINUTE_MS);
    expect(waited).toBeLessThan(2 * MINUTE_MS + 15 * SECOND_MS);
  });

  test('a change with a release does not wait', () => {
    const next = traffic(11, 200);
    expect(scan([...next(3000), ...next(15, { slowdown: 4, ...RELEASE })]).status).toBe('drift');
  });
});

describe('rhythms', () => {
  const isOfficeHour = (ms) => ms % DAY_MS < 9 * HOUR_MS;
  const daily = (_, ms) => (isOfficeHour(ms) ? { slowdown: 1.6, extraSearches: 1, lastTool: 'notify' } : {});
  const openedAfter = (episodes, run) => episodes.filter(({ opened_run_id }) => numberOf(opened_run_id) >= run);

  test('a daily one is normal once it has been seen a few times', () => {
    const { episodes, status } = scan(traffic(12, 2 * MINUTE_MS)(8 * 720, daily));
    expect(episodes.length).toBeGreaterThan(0);
    expect(openedAfter(episodes, 3 * 720)).toEqual([]);
    expect(status).not.toBe('drift');
  });

  test('a regression at night is caught, though the day is slower still, and stays open', () => {
    const next = traffic(13, 2 * MINUTE_MS);
    const before = next(6 * 720 + 360, daily);
    const after = next(1000, (chance, ms) => ({ ...daily(chance, ms), slowdown: 1.5 * (isOfficeHour(ms) ? 1.6 : 1) }));
    const episodes = openedAfter(scan([...before, ...after]).episodes, 3 * 720);
    expect(episodes).toMatchObject([{ resolution: null, findings: [{ signal: 'latency_ms' }] }]);
    expect(numberOf(episodes[0].opened_run_id) - before.length).toBeLessThan(120);
  });

  test('a weekly one is normal from its third time', () => {
    const weekly = (_, ms) => (ms % (7 * DAY_MS) >= 5 * DAY_MS ? { slowdown: 2, extraSearches: 1 } : {});
    const { episodes } = scan(traffic(14, 10 * MINUTE_MS)(35 * 144, weekly));
    expect(episodes.map(({ resolution }) => resolution?.reason)).toEqual(['recovered', 'recovered']);
    expect(openedAfter(episodes, 15 * 144)).toEqual([]);
  });

  test('one bad night does not excuse the next', () => {
    const twoNights = (_, ms) => ({ slowdown: ms > 5 * DAY_MS && ms % DAY_MS < 4 * HOUR_MS ? 3 : 1 });
    expect(scan(traffic(15, 4 * MINUTE_MS)(7 * 360, twoNights)).episodes).toHaveLength(2);
  });
});

describe('a signal that stops being recorded', () => {
  const NO_SPANS = {
    steps: null,
    llm_calls: null,
    tool_calls: null,
    retries: null,
    tools: [],
    trajectory: [],
    models: [],
  };

  test.each([
    ['cost_usd', (run) => ({ ...run, cost_usd: null, input_tokens: null })],
    ['steps', (run) => ({ ...run, ...NO_SPANS, errors: run.errors || null })],
  ])('%s is missing, not a drop, for as long as that lasts', (signal, strip) => {
    const next = traffic(16);
    const platform = new Platform();
    expect(platform.send(next(600)).missing).toEqual([]);
    expect(platform.send(next(60).map(strip)).missing).toContain(signal);
    expect(platform.send(next(2000).map(strip)).missing).toContain(signal);
    expect(platform.send(next(200)).missing).toEqual([]);
    expect(platform.episodes).toEqual([]);
  });
});

describe('a shift in the mix of tenants', () => {
  const mix =
    (share, habits = {}) =>
    (chance) =>
      chance < share ? { ...LOOPING, metadata: { tenant: 'acme' }, ...habits } : { metadata: { tenant: 'other' } };

  test('is warn with segment_by, and drift without', () => {
    const next = traffic(17);
    const [before, after] = [next(600, mix(0.1)), next(60, mix(0.7))];
    expect(scan([...before, ...after], { segment_by: 'tenant' })).toMatchObject({ status: 'warn', episodes: [] });
    expect(scan([...before, ...after, ...next(900, mix(0.7))], { segment_by: 'tenant' }).episodes).toEqual([]);
    expect(scan([...before, ...after]).episodes).toMatchObject([{ explanation: { where: { mix_only: true } } }]);
  });

  test.each([
    ['5,000 tenants', (chance) => `t${Math.floor(chance * 5000)}`],
    ['values that last ten runs', (_, ms) => `t${Math.floor(ms / (10 * MINUTE_MS))}`],
    ['a value for each run', (_, ms) => `t${ms}`],
  ])('does not mute the watch with %s, and looks find what a scan finds', (_, tenantOf) => {
    const next = traffic(19);
    const habits = (slowdown) => (chance, ms) => ({ slowdown, metadata: { tenant: tenantOf(chance, ms) } });
    const runs = [...next(1500, habits(1)), ...next(100, habits(3))];
    const platform = new Platform({ segment_by: 'tenant' });
    for (let from = 0; from < runs.length; from += 200) platform.send(runs.slice(from, from + 200));
    const [{ onset, opened_run_id }] = scan(runs, { segment_by: 'tenant' }).episodes;
    expect(numberOf(opened_run_id) - 1500).toBeLessThan(30);
    expect(platform.episodes).toMatchObject([{ onset, opened_run_id }]);
  });

  test('does not hide a change within one tenant', () => {
    const next = traffic(18);
    const { episodes } = scan([...next(600, mix(0.4)), ...next(200, mix(0.4, { slowdown: 3 }))], {
      segment_by: 'tenant',
    });
    expect(episodes).toMatchObject([{ explanation: { where: { field: 'tenant', value: 'acme', mix_only: false } } }]);
  });
});
