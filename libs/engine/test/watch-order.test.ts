import { DAY_MS, MINUTE_MS } from '@agentdrift/contracts';
import fc from 'fast-check';
import { HistoryReplay, LATENESS_RUNS } from '../src/index.js';
import { packRuns, unpackRuns } from '../src/watch/packing.js';
import { runOf, seeded } from './sample-runs.js';
import { DEFAULTS, LOOPING, numberOf, Platform, RELEASE, scan, traffic } from './watched.js';

const outline = ({ episodes }) =>
  episodes.map(({ ordinal, onset, opened_run_id, resolution, changes }) => ({
    ordinal,
    onset,
    opened_run_id,
    resolution,
    changes,
  }));

function story(seed, gapMs, scale = 1) {
  const next = traffic(seed, gapMs);
  const parts = [[700, {}], [300, { slowdown: 2 }], [500, {}], [300, { ...LOOPING, ...RELEASE }]]; // prettier-ignore
  return parts.flatMap(([runs, habits]) => next(runs * scale, habits));
}

test.each([
  ['a run every five minutes', 5 * MINUTE_MS, 1],
  ['ten runs a second, which are sampled', 100, 6],
])('shuffled batches of %s find the episodes that a scan finds', (_, gapMs, scale) => {
  fc.assert(
    fc.property(fc.nat(1000), fc.integer({ min: 60, max: 400 }), (seed, size) => {
      const [runs, random] = [story(seed, gapMs, scale), seeded(seed)];
      const arrivals = runs
        .map((run, at) => ({ run, at: at + random() * (LATENESS_RUNS / 2) }))
        .sort((a, b) => a.at - b.at);
      const platform = new Platform();
      for (let from = 0; from < runs.length; from += size * scale) {
        expect(platform.send(arrivals.slice(from, from + size * scale).map(({ run }) => run)).too_late).toBe(0);
      }
      const scanned = scan(runs);
      expect(scanned.episodes.length).toBeGreaterThanOrEqual(2);
      expect(outline(platform)).toEqual(outline(scanned));
    }),
    { seed: 3, numRuns: 4 },
  );
});

test('a replay in pages ends in a state that looks carry on from', () => {
  const runs = story(1, MINUTE_MS);
  const replay = new HistoryReplay(DEFAULTS);
  const episodes = [0, 500, 1000].flatMap((from) => replay.add(runs.slice(from, from + 500)));
  const last = replay.finish();
  const platform = new Platform();
  platform.json = JSON.stringify(last.state);
  platform.send(runs.slice(1500));
  expect(outline({ episodes: [...episodes, ...last.episodes, ...platform.episodes] })).toEqual(outline(scan(runs)));
});

test('a stream that is cut at the opening run opens the same episode, and one run sooner none', () => {
  const runs = story(2, MINUTE_MS);
  const [{ opened_run_id }] = scan(runs).episodes;
  expect(scan(runs.slice(0, numberOf(opened_run_id) + 1)).episodes).toMatchObject([{ opened_run_id }]);
  expect(scan(runs.slice(0, numberOf(opened_run_id))).episodes).toEqual([]);
});

test('late runs never take back an episode that was reported', () => {
  const next = traffic(3);
  const platform = new Platform();
  platform.send(next(400));
  const mixed = next(250, (chance) => (chance < 0.06 ? { slowdown: 2.6, metadata: { slow: 'yes' } } : {}));
  const [slow, normal] = [true, false].map((isSlow) => mixed.filter(({ metadata }) => 'slow' in metadata === isSlow));
  expect(scan([...traffic(3)(400), ...mixed]).episodes).toEqual([]);
  expect(platform.send(slow).status).toBe('drift');
  expect(platform.send(normal).status).toBe('drift');
  platform.now += 2 * MINUTE_MS;
  expect(platform.send([]).state.withheld).toBeNull();
  platform.send(next(100));
  expect(platform.episodes).toMatchObject([{ ordinal: 1, resolution: { reason: 'recovered' } }]);
});

test('nor does a change of settings under which the same runs would have opened nothing', () => {
  const next = traffic(8);
  const mix = (share) => (chance) => ({ ...(chance < share && LOOPING), metadata: { plan: String(chance < share) } });
  const platform = new Platform();
  expect(platform.send([...next(200, mix(0.1)), ...next(60, mix(0.9))]).status).toBe('drift');
  platform.settings = { segment_by: 'plan' };
  expect(platform.send([]).status).toBe('drift');
  platform.send(next(100, mix(0.1)));
  expect(platform.episodes).toMatchObject([{ ordinal: 1, resolution: { reason: 'recovered' } }]);
});

test('a backfill of old history is counted as too late, and disturbs nothing', () => {
  const platform = new Platform();
  platform.send(traffic(4)(600));
  const old = traffic(5)(500, LOOPING).map((run) => ({
    ...run,
    run_id: `old-${run.run_id}`,
    started_at: run.started_at - 30 * DAY_MS,
  }));
  expect(platform.send(old)).toMatchObject({ too_late: 500, status: 'stable', episodes: [] });
});

test('a look with nothing new reports nothing new', () => {
  const platform = new Platform();
  const first = platform.send(story(6, MINUTE_MS));
  expect(platform.send([])).toMatchObject({ status: 'drift', findings: first.findings, episodes: [] });
});

test('ids in metadata and versions that never repeat do not grow the state', () => {
  const random = seeded(7);
  const id = () => random().toString(36).repeat(5);
  const platform = new Platform();
  platform.send(
    traffic(7)(5000, () => ({
      metadata: { request: id(), trace: id(), tenant: 'acme' },
      versions: { build: id().slice(0, 8) },
    })),
  );
  expect([platform.episodes, platform.json.length < 450_000]).toEqual([[], true]);
});

test('nor do names that never repeat', () => {
  const random = seeded(9);
  const platform = new Platform();
  const withNames = (run) => {
    const names = Array.from({ length: 20 }, () => `find ${random().toString(36).replaceAll(/\d/g, 'x')}`);
    return {
      ...run,
      trajectory: [...run.trajectory, ...names],
      tools: [...run.tools, ...names.map((name) => [name, 1])],
    };
  };
  const next = traffic(9);
  const sizes = [1000, 2000].map((runs) => (platform.send(next(runs).map(withNames)), platform.json.length));
  expect(platform.episodes).toEqual([]);
  expect(sizes[1]).toBeLessThan(1.5 * sizes[0]);
});

test('runs come back from the state as they went in', () => {
  const name = fc.oneof(fc.string({ unit: 'grapheme' }), fc.constantFrom('__proto__', 'constructor', 'a:b'));
  const labels = fc.dictionary(name, name, { maxKeys: 3, noNullPrototype: true });
  const run = fc
    .tuple(fc.array(name), name, fc.nat(4e9), labels, labels, fc.option(fc.nat()))
    .map(([steps, run_id, micros, versions, metadata, latency_ms]) =>
      runOf(steps, { run_id, started_at: (1.7e15 + micros) / 1000, versions, metadata, latency_ms }),
    );
  fc.assert(
    fc.property(fc.array(run), (runs) => {
      const placed = runs.map((one, place) => ({ run: one, place, weight: 1 / (place + 1) }));
      expect(unpackRuns(JSON.parse(JSON.stringify(packRuns(placed))))).toEqual(placed);
    }),
    { seed: 1, numRuns: 50 },
  );
});
