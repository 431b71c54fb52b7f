import { HOLD_REASONS, nearMissSchema } from '@agentdrift/contracts';
import { seeded } from './sample-runs.js';
import { LOOPING, numberOf, Platform, RELEASE, scan, traffic } from './watched.js';

/** Habits for units that follow each other, each with up to `longest` runs and a slowness and length of its own. */
function units(seed, field, longest = 60) {
  const random = seeded(seed);
  let [left, count, habits] = [0, 0, {}];
  return (changed = {}) =>
    () => {
      if (left-- <= 0) {
        left = Math.floor(longest * random() ** 3);
        const own = { slowdown: Math.exp(1.4 * random()), extraSearches: Math.floor(3 * random()) };
        habits = { ...own, ...(field && { [field]: `unit-${count++}` }) };
      }
      return { ...habits, ...changed, slowdown: habits.slowdown * (changed.slowdown ?? 1) };
    };
}

describe.each(['conversation_id', 'user_id'])('with a %s', (field) => {
  const name = field.replace('_id', '');
  const passing = (chance) => ({ [field]: `unit-${Math.floor(chance * 1e6)}` });

  test('units that differ from each other open nothing, and a change in all of them opens one episode', () => {
    const [next, habits] = [traffic(91), units(91, field)];
    const { episodes } = scan([...next(6000, habits()), ...next(2500, habits({ slowdown: 2.5 }))]);
    expect(episodes).toMatchObject([{ resolution: null, findings: [{ signal: 'latency_ms' }] }]);
    expect(numberOf(episodes[0].opened_run_id)).toBeGreaterThan(6000);
  });

  test.each([
    ['with no release', {}],
    ['with a release', RELEASE],
  ])('one unit opens nothing however much it sends %s, and is named as the cause of a warning', (_, release) => {
    const [next, platform] = [traffic(92), new Platform()];
    platform.send(next(600, passing));
    const odd = { ...LOOPING, slowdown: 5, failures: 0.9, lastTool: 'delete_all', ...release, [field]: 'odd' };
    const { status, findings } = platform.send(next(300, (chance) => (chance < 0.9 ? odd : passing(chance))));
    expect(status).toBe('warn');
    expect(findings).toContainEqual(
      expect.objectContaining({ carried_by: name, summary: expect.stringContaining(`because of one ${name}`) }),
    );
    expect(platform.send(next(400, passing)).status).toBe('stable');
    expect(platform.episodes).toEqual([]);
  });

  test.each([1, 2, 5])('an agent that only ever has %i is still watched', (count) => {
    const next = traffic(93);
    const habits = (slowdown) => (chance) => ({ slowdown, [field]: `unit-${Math.floor(chance * count)}` });
    const { episodes } = scan([...next(3000, habits(1)), ...next(100, habits(2))]);
    expect(episodes).toHaveLength(1);
    expect(numberOf(episodes[0].opened_run_id)).toBeGreaterThan(3000);
  });

  test('ids that start or stop being sent are no change', () => {
    const [next, withIds] = [traffic(94), (chance) => ({ [field]: `unit-${Math.floor(chance * 40)}` })];
    expect(scan([...next(1000), ...next(1500, withIds), ...next(1000)]).episodes).toEqual([]);
  });
});

test('a service account that starts to send its id is still watched', () => {
  const next = traffic(95);
  const runs = [...next(1000), ...next(1000, { user_id: 'svc' }), ...next(100, { user_id: 'svc', slowdown: 2 })];
  expect(scan(runs).episodes).toMatchObject([{ findings: [{ signal: 'latency_ms' }] }]);
});

test('with no ids, the watch learns how much the agent wanders, and still sees a change beyond that', () => {
  const [next, habits] = [traffic(96), units(96, null, 20)];
  const { episodes } = scan([...next(8000, habits()), ...next(2500, habits({ slowdown: 3 }))]);
  const afterLearning = episodes.filter(({ opened_run_id }) => numberOf(opened_run_id) > 1000);
  expect(afterLearning).toMatchObject([{ resolution: null, findings: [{ signal: 'latency_ms' }] }]);
  expect(numberOf(afterLearning[0].opened_run_id)).toBeGreaterThan(8000);
});

test('with no ids, a tool that comes and goes with bursts of runs is learnt too', () => {
  const random = seeded(100);
  let isBurst = false;
  const runs = traffic(100)(12_000, () => {
    if (random() < 0.02) isBurst = random() < 0.4;
    return { lastTool: isBurst ? 'draw_chart' : 'send_reply' };
  });
  expect(scan(runs).episodes.filter(({ opened_run_id }) => numberOf(opened_run_id) > 2000)).toEqual([]);
});

test.each([
  ['outages of an agent that never fails otherwise', { failures: 1 }, 80],
  ['long slowdowns', { slowdown: 3 }, 600],
])('repeated %s are each caught, and are not learnt as wander', (_, habits, runs) => {
  const next = traffic(5);
  const cycles = Array.from({ length: 5 }, () => [
    ...next(600, { failures: 0 }),
    ...next(runs, { failures: 0, ...habits }),
  ]);
  const delays = scan(cycles.flat()).episodes.map(
    ({ opened_run_id }, at) => numberOf(opened_run_id) - 600 - at * (600 + runs),
  );
  expect(delays).toHaveLength(5);
  for (const delay of delays) expect(delay).toBeLessThan(30);
});

test('an endless conversation whose context grows and is cut again is still watched', () => {
  const next = traffic(6);
  const habits = (failures) => (_, ms) => ({
    conversation_id: 'c',
    failures,
    input_tokens: 2000 + ((ms / 200) % 90_000),
  });
  const { episodes } = scan([...next(3000, habits(0.05)), ...next(400, habits(0.9))]);
  expect(episodes.at(-1)).toMatchObject({
    resolution: null,
    findings: expect.arrayContaining([expect.objectContaining({ signal: 'success_rate' })]),
  });
});

describe('a stable agent says what came closest, and what held it back', () => {
  const heldBy = ({ closest }, signal) => closest.find((miss) => miss.signal === signal)?.held_by;

  test('noise', () => {
    const { status, closest } = scan(traffic(97)(1000));
    expect([status, closest.length > 0]).toEqual(['stable', true]);
    for (const miss of closest) {
      expect(nearMissSchema.parse(miss).summary).toContain(HOLD_REASONS[miss.held_by]);
      expect(miss.evidence).toBeLessThan(miss.needed_evidence);
    }
  });

  test('a move that is sure but small', () => {
    const next = traffic(98);
    const runs = [...next(700, { response_chars: 1000 }), ...next(300, { response_chars: 1100 })];
    expect(heldBy(scan(runs), 'response_chars')).toBe('too_small');
  });

  test('the mix of segments', () => {
    const next = traffic(99);
    const mix = (share) => (chance) => ({ ...(chance < share && LOOPING), metadata: { plan: String(chance < share) } });
    const result = scan([...next(600, mix(0.1)), ...next(100, mix(0.7))], { segment_by: 'plan' });
    expect(result.closest.map(({ held_by }) => held_by)).toContain('mix');
  });
});
