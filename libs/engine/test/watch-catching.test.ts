import { DAY_MS, episodeSchema, HOUR_MS, MINUTE_MS } from '@agentdrift/contracts';
import { seeded } from './sample-runs.js';
import { LOOPING, numberOf, Platform, RELEASE, scan, traffic } from './watched.js';

const sometimes = (share, habits) => (chance) => (chance < share ? habits : {});

test.each([
  ['a loop', LOOPING, 'steps', 15],
  ['a slowdown', { slowdown: 1.5 }, 'latency_ms', 80],
  ['more failures', { failures: 0.2 }, 'success_rate', 200],
  ['a rarely used new tool', sometimes(0.03, { lastTool: 'send_email' }), 'tool_use', 400],
  ['a rare runaway tail', sometimes(0.04, { extraSearches: 40 }), 'steps', 400],
  ['a new model', sometimes(0.3, { models: ['large'] }), 'model', 40],
])('%s is caught with no release, once, and stays open', (_, habits, signal, within) => {
  const next = traffic(21);
  const { episodes, status } = scan([...next(800), ...next(2500, habits)]);
  expect([status, episodes.length]).toEqual(['drift', 1]);
  const [{ opened_run_id, findings, changes }] = episodes;
  expect(numberOf(opened_run_id) - 800).toBeGreaterThan(0);
  expect(numberOf(opened_run_id) - 800).toBeLessThan(within);
  expect(findings.map((finding) => finding.signal)).toContain(signal);
  expect(changes).toEqual([]);
});

test('reordered steps are caught', () => {
  const next = traffic(22);
  const reorder = (run, at) => (at % 3 ? run : { ...run, trajectory: [...run.trajectory.slice(1), 'llm'] });
  const [{ findings }] = scan([...next(500), ...next(60).map(reorder)]).episodes;
  expect(new Set(findings.map(({ signal }) => signal))).toEqual(new Set(['transition']));
});

test('a ramp that is too slow for any window is caught against the archive', () => {
  const ramp = (_, ms) => ({ slowdown: 1 + Math.max(0, ms - DAY_MS) / (20 * DAY_MS) });
  const [episode] = scan(traffic(23)(16_000, ramp)).episodes;
  expect(episode).toMatchObject({ resolution: null, findings: [{ signal: 'latency_ms', direction: 'worse' }] });
});

test('an episode says when, with which release, and how', () => {
  const next = traffic(24);
  const [before, after] = [next(300), next(60, { ...LOOPING, ...RELEASE })];
  const [episode] = scan([...before, ...after]).episodes;
  expect(episodeSchema.parse(episode)).toMatchObject({
    ordinal: 1,
    onset: { run_id: 'r300' },
    severity: 'high',
    improvement_only: false,
    changes: [{ field: 'prompt_version', from: '17', to: '18', timing: 'at' }],
    explanation: { how: { summary: expect.stringContaining('search') } },
  });
  expect([episode.baseline.runs, episode.current.runs]).toEqual([300, 60]);
  expect(episode.findings[0]).toMatchObject({ rule: 'watch', evidence: { baseline_runs: 300, current_runs: 60 } });
});

test('a harmless release some time before a change is not named', () => {
  const next = traffic(25);
  const [episode] = scan([...next(300), ...next(100, RELEASE), ...next(100, { ...LOOPING, ...RELEASE })]).episodes;
  expect(Math.abs(numberOf(episode.onset.run_id) - 400)).toBeLessThan(3);
  expect(episode.changes).toEqual([]);
});

test('a speed-up is only an improvement', () => {
  const next = traffic(26);
  expect(scan([...next(300), ...next(80, { slowdown: 0.4 })]).episodes).toMatchObject([{ improvement_only: true }]);
});

test('higher sensitivity catches a change sooner', () => {
  const next = traffic(27);
  const runs = [...next(800), ...next(600, { slowdown: 1.35 })];
  const [high, low] = ['high', 'low'].map((sensitivity) =>
    numberOf(scan(runs, { sensitivity }).episodes[0].opened_run_id),
  );
  expect(high).toBeLessThan(low);
});

describe('a new agent', () => {
  test('is unknown until it has 20 and 10 runs', () => {
    const next = traffic(28);
    const platform = new Platform();
    expect(platform.send([])).toMatchObject({ status: 'unknown', baseline: { runs: 0, needed: 30 } });
    expect(platform.send(next(29))).toMatchObject({ status: 'unknown', baseline: { runs: 29 } });
    expect(platform.send(next(1)).status).toBe('stable');
  });

  test.each([1, 2, 3, 4, 5])('shows a gross change from those 30 runs (seed %i)', (seed) => {
    const next = traffic(seed);
    expect(scan([...next(20), ...next(10, LOOPING)]).status).toBe('drift');
  });

  test.each([
    ['within one second', 3],
    ['with one start time', 0],
  ])('shows drift at once from 200 and 60 runs sent %s', (_, gapMs) => {
    for (const seed of [1, 2, 3, 4, 5, 6]) {
      const [next, random] = [traffic(seed, gapMs), seeded(seed)];
      const anyId = (run) => ({ ...run, run_id: random().toFixed(9) });
      const platform = new Platform();
      expect(platform.send(next(200).map(anyId)).status).not.toBe('drift');
      expect(platform.send(next(60, { ...LOOPING, ...RELEASE }).map(anyId)).status).toBe('drift');
      expect(platform.episodes).toMatchObject([{ changes: [{ from: '17', to: '18' }] }]);
    }
  });
});

describe('a canary', () => {
  const canary = (share) => sometimes(share, { slowdown: 2.5, ...RELEASE });

  test('with 3% of the traffic is caught, and recovers when it is withdrawn', () => {
    const next = traffic(29);
    const platform = new Platform();
    expect(platform.send([...next(600), ...next(2000, canary(0.03))]).status).toBe('drift');
    platform.send(next(800));
    expect(platform.episodes).toMatchObject([{ changes: [{ to: '18' }], resolution: { reason: 'recovered' } }]);
  });

  test('that is rolled out stays one episode', () => {
    const next = traffic(30);
    const runs = [...next(600), ...[0.1, 0.5, 1].flatMap((share) => next(500, canary(share)))];
    expect(scan(runs).episodes).toMatchObject([{ resolution: null }]);
  });
});

test('at 20 runs a day, two quiet months open nothing and a loop is caught within a day', () => {
  const next = traffic(31, DAY_MS / 20);
  const [before, after] = [next(1200), next(20, LOOPING)];
  expect(scan([...before, ...after]).episodes).toMatchObject([{ onset: { run_id: 'r1200' } }]);
});

test('at a thousand runs a second, the state stays small and a 0.1% canary is caught within a minute', () => {
  const next = traffic(32, 1);
  const platform = new Platform();
  for (let batch = 0; batch < 4; batch++) expect(platform.send(next(10_000)).status).not.toBe('drift');
  expect(platform.send(next(30_000, sometimes(0.001, { ...LOOPING, ...RELEASE }))).status).toBe('drift');
  expect(platform.json.length).toBeLessThan(300_000);
});

describe('with runs that are reported as they end', () => {
  function live(runs, batch) {
    const platform = new Platform();
    const endOf = (run) => run.started_at + run.latency_ms;
    const byEnd = runs.filter((run) => endOf(run) <= runs.at(-1).started_at).sort((a, b) => endOf(a) - endOf(b));
    const looks = [];
    for (let from = 0; from < byEnd.length; from += batch) {
      const arrivals = byEnd.slice(from, from + batch);
      platform.now = endOf(arrivals.at(-1));
      looks.push(platform.send(arrivals));
    }
    return { episodes: platform.episodes, looks };
  }

  test('runaways that take an hour, and so arrive past the allowance, are still judged', () => {
    const next = traffic(33, MINUTE_MS / 10);
    const { episodes, looks } = live(
      [...next(1500), ...next(2500, sometimes(0.05, { extraSearches: 40, latency_ms: HOUR_MS }))],
      100,
    );
    expect(episodes).toMatchObject([{ resolution: null }]);
    expect(looks.filter(({ too_late }) => too_late > 0)).toEqual([]);
  });

  test("a harmless release's first runs to end, which are its shortest, are no change", () => {
    const next = traffic(34, 500);
    const { episodes, looks } = live([...next(500, { slowdown: 15 }), ...next(250, { slowdown: 15, ...RELEASE })], 15);
    expect(episodes).toEqual([]);
    expect(looks.at(-1).look_again_at).not.toBeNull();
  });
});

describe('a model that is only named in the spans', () => {
  const onModel = (model) => ({ models: [model], versions: { prompt_version: '17', model } });
  const mixed = (share) => (chance) => (chance < share ? { ...onModel('large'), ...LOOPING } : onModel('small'));

  test('is a canary when it comes to take a twentieth of the traffic', () => {
    const next = traffic(61);
    const { episodes } = scan([...next(800, mixed(0)), ...next(400, mixed(0.05))]);
    expect(episodes).toMatchObject([{ changes: [{ field: 'model', from: 'small', to: 'large' }] }]);
  });

  test.each([0.002, 0.05])('is a usual route when it has always taken a share of %d', (share) => {
    expect(scan(traffic(62)(4000, mixed(share))).episodes).toEqual([]);
  });
});
