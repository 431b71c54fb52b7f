import { MINUTE_MS } from '@agentdrift/contracts';
import {
  acceptEpisode,
  closeEpisode,
  coincidences,
  footprintOf,
  judgeDimensions,
  pinBaseline,
  summarise,
  unpinBaseline,
} from '../src/index.js';
import { LOOPING, numberOf, Platform, RELEASE, scan, traffic } from './watched.js';

const BAD_RELEASE = { ...LOOPING, ...RELEASE };
const reasons = ({ episodes }) => episodes.map(({ resolution }) => resolution?.reason ?? 'open');

function drifting(seed) {
  const next = traffic(seed);
  const platform = new Platform();
  expect(platform.send([...next(400), ...next(80, BAD_RELEASE)]).status).toBe('drift');
  return { next, platform };
}

test('an episode ends soon after a rollback, and the same change later is a new one', () => {
  const { next, platform } = drifting(41);
  expect(platform.send(next(40)).status).toBe('stable');
  expect(platform.episodes[0].current.runs).toBeLessThan(90);
  platform.send([...next(300), ...next(40, BAD_RELEASE)]);
  expect(reasons(platform)).toEqual(['recovered', 'open']);
  expect(platform.episodes[1].changes).toMatchObject([{ from: '17', to: '18' }]);
});

test('a change that hovers around the least that matters does not flap', () => {
  const next = traffic(42);
  const hovering = (_, ms) => ({ slowdown: 1.27 + 0.06 * Math.sin(ms / (80 * MINUTE_MS)) });
  expect(reasons(scan([...next(800), ...next(6000, hovering)]))).toEqual(['open']);
});

test('a partial recovery keeps the episode open', () => {
  const next = traffic(43);
  expect(reasons(scan([...next(400), ...next(200, { slowdown: 4 }), ...next(1000, { slowdown: 1.6 })]))).toEqual([
    'open',
  ]);
});

test('a further change supersedes the episode, and is still held against the first baseline', () => {
  const { next, platform } = drifting(44);
  platform.send(next(80, { ...LOOPING, failures: 0.6, versions: { prompt_version: '19' } }));
  expect(reasons(platform)).toEqual(['superseded', 'open']);
  expect(platform.episodes[1]).toMatchObject({
    supersedes: 1,
    changes: [{ from: '18', to: '19' }],
    baseline: { runs: 400 },
  });
  platform.send(next(60));
  expect(reasons(platform)).toEqual(['superseded', 'recovered']);
});

describe('accepting', () => {
  test('makes the change normal, and rolling it back or forward again is quiet', () => {
    const { next, platform } = drifting(45);
    expect(platform.act(acceptEpisode).status).toBe('stable');
    for (const habits of [BAD_RELEASE, {}, BAD_RELEASE]) expect(platform.send(next(400, habits)).status).toBe('stable');
    expect(reasons(platform)).toEqual(['accepted']);
  });

  test('does not excuse another change', () => {
    const { next, platform } = drifting(46);
    platform.act(acceptEpisode);
    platform.send([...next(100, BAD_RELEASE), ...next(60, { ...BAD_RELEASE, slowdown: 3 })]);
    expect(reasons(platform)).toEqual(['accepted', 'open']);
  });

  test('a canary lets it roll out quietly', () => {
    const next = traffic(47);
    const platform = new Platform();
    const rollout = (share) => next(300, (chance) => (chance < share ? BAD_RELEASE : {}));
    platform.send([...next(400), ...rollout(0.1)]);
    platform.act(acceptEpisode);
    platform.send([...rollout(0.5), ...rollout(1)]);
    expect(reasons(platform)).toEqual(['accepted']);
  });

  test('with no open episode changes nothing', () => {
    expect(new Platform().act(acceptEpisode)).toMatchObject({ status: 'unknown', episodes: [] });
  });
});

test('an episode that is closed for want of data opens anew if the changed runs come back', () => {
  const { next, platform } = drifting(48);
  expect(platform.act(closeEpisode, { reason: 'no_data' }).status).toBe('stable');
  platform.send(next(40, BAD_RELEASE));
  expect(reasons(platform)).toEqual(['no_data', 'open']);
});

describe('with a pinned baseline', () => {
  const THRESHOLDS = { warn_threshold: 0.25, drift_threshold: 0.5, noise_guard: true };

  function pinned(seed, thresholds = THRESHOLDS) {
    const next = traffic(seed);
    const platform = new Platform(thresholds);
    const runs = next(500);
    platform.send(runs);
    expect(platform.act(pinBaseline, { runs })).toMatchObject({ status: 'stable', baseline: { pinned: true } });
    const sendHour = (hour) => platform.send(hour, judgeDimensions(summarise(runs), summarise(hour), thresholds));
    return { next, platform, sendHour };
  }

  test('a 35% slowdown is warn, however long it lasts, and drift again once unpinned', () => {
    const { next, platform, sendHour } = pinned(51);
    for (let hour = 0; hour < 3; hour++)
      expect(sendHour(next(300, { slowdown: 1.35, ...RELEASE })).status).toBe('warn');
    expect(platform.episodes).toEqual([]);
    platform.act(unpinBaseline);
    expect(platform.send(next(300, { slowdown: 2, ...RELEASE })).status).toBe('drift');
  });

  test('a dimension at drift opens an episode, which ends when it falls back to warn', () => {
    const { next, platform, sendHour } = pinned(52);
    const { status, findings } = sendHour(next(200, { slowdown: 1.65 }));
    expect([status, findings[0].signal, findings[0].rule]).toEqual(['drift', 'latency_ms', 'threshold']);
    expect(Math.abs(numberOf(platform.episodes[0].onset.run_id) - 500)).toBeLessThan(10);
    expect(sendHour(next(200, { slowdown: 1.3 })).status).toBe('warn');
    expect(reasons(platform)).toEqual(['recovered']);
  });

  test('a threshold holds its episode open between verdicts', () => {
    const { next, platform, sendHour } = pinned(53, { ...THRESHOLDS, noise_guard: false });
    expect(sendHour(next(3, { slowdown: 5 })).status).toBe('drift');
    expect(platform.send(next(100)).status).toBe('drift');
    expect(sendHour(next(60)).status).toBe('stable');
  });

  test('the watch goes on judging the other signals', () => {
    const { next, sendHour } = pinned(54);
    expect(sendHour(next(60, { failures: 0.5 })).findings[0]).toMatchObject({
      category: expect.stringMatching(/quality|error/),
      rule: 'watch',
    });
  });

  test.each([
    [1.35, 0],
    [2.5, 1],
  ])("the thresholds also decide within one version's traffic (%d times slower)", (slowdown, episodes) => {
    const { next, platform, sendHour } = pinned(55);
    sendHour(next(1000, (chance) => (chance < 0.15 ? { slowdown, ...RELEASE } : {})));
    expect(platform.episodes).toHaveLength(episodes);
  });

  test('pinning the old behaviour keeps an episode open, and pinning the new one accepts it', () => {
    const { next, platform } = drifting(56);
    expect(platform.act(pinBaseline, { runs: traffic(57)(300) }).status).toBe('drift');
    expect(platform.act(pinBaseline, { runs: next(100, BAD_RELEASE) }).status).toBe('stable');
    expect(reasons(platform)).toEqual(['accepted']);
  });

  test('a change from the pinned runs is placed among runs that the watch has forgotten', () => {
    const [next, platform] = [traffic(58), new Platform(THRESHOLDS)];
    const [runs, since] = [next(500), [...next(1000), ...next(6000, { slowdown: 2.5 })]];
    platform.send([...runs, ...since.slice(0, 1200)]);
    platform.act(acceptEpisode);
    platform.send(since.slice(1200));
    platform.act(pinBaseline, { runs, since });
    platform.send([], judgeDimensions(summarise(runs), summarise(since.slice(-60)), THRESHOLDS));
    expect(reasons(platform)).toEqual(['accepted', 'open']);
    expect(Math.abs(numberOf(platform.episodes[1].onset.run_id) - 1500)).toBeLessThan(30);
  });

  test('unpinning does not end an episode whose runs are still changed', () => {
    const { next, platform, sendHour } = pinned(59);
    sendHour(next(200, { slowdown: 2 }));
    expect(platform.act(unpinBaseline).status).toBe('drift');
    platform.send(next(300, { slowdown: 2 }));
    expect(reasons(platform)).toEqual(['open']);
    platform.send(next(100));
    expect(reasons(platform)).toEqual(['recovered']);
  });

  test('unpinning ends an episode that only a threshold held open, but not as recovered', () => {
    const { next, platform, sendHour } = pinned(60, {
      warn_threshold: 0.01,
      drift_threshold: 0.02,
      noise_guard: false,
    });
    expect(sendHour(next(60, { slowdown: 1.1 })).status).toBe('drift');
    expect(platform.act(unpinBaseline).status).toBe('stable');
    expect(reasons(platform)).toEqual(['unpinned']);
  });

  test('an empty range is refused', () => {
    expect(() => new Platform().act(pinBaseline, { runs: [] })).toThrow('no runs');
  });
});

test('episodes coincide when they begin together on a shared model or tool', () => {
  const footprint = (agent, onset, rename = (run) => run) => {
    const next = traffic(onset);
    return footprintOf(agent, 'production', scan([...next(onset), ...next(40, BAD_RELEASE)].map(rename)).episodes[0]);
  };
  const unrelated = (run) => ({ ...run, models: ['other'], tools: [] });
  const all = [
    footprint('a', 200),
    footprint('b', 203),
    footprint('later', 400),
    footprint('unrelated', 201, unrelated),
  ];
  expect(coincidences(all[0], all)).toEqual([
    { agent: 'b', environment: 'production', ordinal: 1, models: ['small'], tools: ['fetch', 'search'] },
  ]);
});

test.each([1, 2, 3, 4, 5, 6, 7, 8])(
  'rolling an accepted release back is quiet whatever its first few runs are (seed %d)',
  (seed) => {
    const next = traffic(seed);
    const platform = new Platform();
    platform.send([...next(150), ...next(60, { ...LOOPING, ...RELEASE })]);
    platform.act(acceptEpisode);
    platform.send([...next(100, { ...LOOPING, ...RELEASE }), ...next(100)]);
    expect(platform.episodes).toMatchObject([{ resolution: { reason: 'accepted' } }]);
  },
);
