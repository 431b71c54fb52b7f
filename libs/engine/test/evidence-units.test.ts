import {
  addSummary,
  addToStored,
  compare,
  emptySummary,
  findChanges,
  judgeDimensions,
  judgeGate,
  summarise,
} from '@agentdrift/engine';
import { researchAgent, runOf, seeded, START } from './sample-runs.js';

const thresholds = { warn_threshold: 0.25, drift_threshold: 0.5, noise_guard: true };
const repeat = (count, make) => Array.from({ length: count }, (_, at) => make(at));
const signalsOf = (before, after) => findChanges(summarise(before), summarise(after)).map(({ signal }) => signal);

/** Conversations of 1 to about 100 runs, one after another. Each has its own pace, failure rate, tools and model. */
function conversations(seed, idField = 'conversation_id') {
  const random = seeded(seed);
  const skewed = (spread) =>
    Math.exp(spread * Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random()));
  let [made, clock] = [0, START];
  function next({ slowdown = 1, failures = 0, lastTool = [] }) {
    const ids = idField ? { [idField]: `${seed}-${made++}` } : {};
    const [pace, unlucky, reads] = [skewed(0.3), random() < 0.1 ? 0.3 : 0, random()];
    const [tool, model] = [`tool_${Math.floor(12 * random())}`, random() < 0.1 ? 'large' : 'small'];
    return repeat(Math.ceil(8 * skewed(1)), () =>
      runOf(['llm', tool, ...repeat(4, () => (random() < reads ? 'read' : 'edit')), ...lastTool], {
        ...ids,
        started_at: (clock += 30_000),
        latency_ms: 2000 * slowdown * pace * skewed(0.4),
        status: random() < unlucky + failures ? 'error' : 'success',
        models: [model],
      }),
    );
  }
  return (count, habits = {}) => repeat(count, () => next(habits)).flat();
}

/** As the released version stored it. */
const older = (summary) =>
  JSON.parse(JSON.stringify(summary), (key, value) => (key === 'groups' || key === 'binSums' ? undefined : value));

describe.each([
  ['conversation_id', 40, 40],
  ['user_id', 60, 10],
  ['conversation_id', 6, 3],
])('by %s, with %i against %i', (idField, baseline, current) => {
  test('an unchanged agent seldom has a finding, though it would often if runs were the unit', () => {
    const next = conversations(1, idField);
    const pairs = repeat(200, () => [summarise(next(baseline)), summarise(next(current))]);
    expect(pairs.filter(([a, b]) => findChanges(older(a), older(b)).length > 0).length).toBeGreaterThan(100);
    expect(pairs.filter(([a, b]) => findChanges(a, b).length > 0).length).toBeLessThanOrEqual(2);
    expect(pairs.filter(([a, b]) => judgeGate(a, b).verdict === 'fail').length).toBeLessThanOrEqual(2);
    expect(pairs.filter(([a, b]) => judgeDimensions(a, b, thresholds).status === 'drift')).toEqual([]);
  });
});

test('with no ids, runs that resemble their neighbours seldom give a finding', () => {
  const next = conversations(2, null);
  const flagged = repeat(100, () => signalsOf(next(40), next(40))).filter(({ length }) => length > 0);
  expect(flagged.length).toBeLessThanOrEqual(3);
});

test('with no ids, one burst of slow runs in a candidate does not fail it', () => {
  const runs = researchAgent(10);
  const baseline = summarise(runs(300));
  const candidate = summarise([...runs(150), ...runs(100, { slowdown: 2 })]);
  expect(judgeGate(baseline, candidate).verdict).toBe('inconclusive');
});

test('a gate that is polled as conversations arrive does not fail an unchanged agent', () => {
  const verdicts = repeat(20, (seed) => {
    const [next, a, b] = [conversations(seed), emptySummary(), emptySummary()];
    let verdict = 'inconclusive';
    for (let looks = 0; looks < 100 && verdict === 'inconclusive'; looks++)
      ({ verdict } = judgeGate(addSummary(a, summarise(next(5))), addSummary(b, summarise(next(5)))));
    return verdict;
  });
  expect(verdicts).toEqual(Array(20).fill('pass'));
});

test.each([
  ['latency_ms', { slowdown: 1.6 }],
  ['success_rate', { failures: 0.15 }],
])('a real change in %s is found in 60 conversations, and fails the gate', (signal, habits) => {
  const pairs = repeat(20, conversations).map((next) => [summarise(next(60)), summarise(next(60, habits))]);
  expect(
    pairs.filter(([a, b]) => findChanges(a, b).some((found) => found.signal === signal)).length,
  ).toBeGreaterThanOrEqual(18);
  expect(pairs.filter(([a, b]) => judgeGate(a, b).verdict === 'fail').length).toBeGreaterThanOrEqual(17);
});

test('a new tool in every conversation is found', () => {
  const next = conversations(3);
  expect(signalsOf(next(40), next(40, { lastTool: ['send_email'] }))).toEqual(
    expect.arrayContaining(['tool_use', 'tool_mix']),
  );
});

describe.each([
  ['user_id', 'user', 200],
  ['user_id', 'user', 4],
  ['conversation_id', 'conversation', 200],
])('one %s (%s) among %i', (idField, word, units) => {
  const gross = { slowdown: 5, failures: 0.8, extraSearches: 5, lastTool: 'send_email', models: ['large'] };
  const runs = researchAgent(4);
  const others = (chance) => ({ [idField]: `other-${Math.floor(chance * units)}` });
  const baseline = summarise(runs(2000, others));
  const current = summarise(
    runs(400, (chance) => ({ ...others(chance), ...(chance < 0.25 && { ...gross, [idField]: 'other-0' }) })),
  );

  test('makes no finding', () => {
    expect(findChanges(baseline, current)).toEqual([]);
  });

  test('holds the gate without failing it', () => {
    expect(judgeGate(baseline, current)).toMatchObject({
      verdict: 'inconclusive',
      reason: expect.stringContaining(`More ${word}s are needed`),
    });
  });

  test('is a warning against a pin, which says why', () => {
    expect(judgeDimensions(baseline, current, thresholds).dimensions[0]).toMatchObject({
      signal: 'latency_ms',
      status: 'warn',
      reason: expect.stringContaining(`rests on one ${word}`),
    });
  });
});

test.each([
  ['one service account', () => ({ user_id: 'service' })],
  ['a service account and a few people', (chance) => ({ user_id: chance < 0.9 ? 'service' : `${chance}` })],
  ['a handful of users', (chance) => ({ user_id: `user-${Math.floor(chance * 3)}` })],
  ['one endless conversation', () => ({ user_id: 'service', conversation_id: 'main' })],
  ['ids on few of its runs', (chance) => ({ user_id: chance < 0.02 ? `${chance}` : null })],
])('an agent with %s is still judged', (_, ids) => {
  const runs = researchAgent(5);
  const sample = (count, habits = {}) => summarise(runs(count, (chance) => ({ ...ids(chance), ...habits })));
  const [baseline, same, slower] = [sample(400), sample(400), sample(100, { slowdown: 1.7 })];
  expect([compare(baseline, same).status, judgeGate(baseline, same).verdict]).toEqual(['stable', 'pass']);
  expect([
    compare(baseline, slower).status,
    judgeGate(baseline, slower).verdict,
    judgeDimensions(baseline, slower, thresholds).status,
  ]).toEqual(['drift', 'fail', 'drift']);
});

test('the same users on both sides are held against themselves, however unlike each other they are', () => {
  const runs = researchAgent(6);
  const team = (slowdown) =>
    repeat(20, (user) => runs(30, { user_id: `user-${user}`, slowdown: slowdown * 1.15 ** user })).flat();
  expect(signalsOf(team(1), team(1.4))).toEqual(['latency_ms']);
  expect(judgeGate(summarise(team(1)), summarise(team(1))).verdict).toBe('pass');
});

test('a candidate of one conversation neither passes nor fails', () => {
  const runs = researchAgent(7);
  const baseline = summarise(runs(500, (chance) => ({ conversation_id: `${Math.floor(50 * chance)}` })));
  for (const slowdown of [1, 4]) {
    expect(judgeGate(baseline, summarise(runs(500, { conversation_id: 'one', slowdown }))).verdict).toBe(
      'inconclusive',
    );
  }
});

describe('summaries that have no groups', () => {
  test('are taken to vary as the other side does', () => {
    const next = conversations(8);
    const pairs = repeat(100, () => [older(summarise(next(60))), summarise(next(30))]);
    expect(pairs.filter(([a, b]) => judgeGate(a, b).verdict === 'fail').length).toBeLessThanOrEqual(1);
    const slower = summarise(next(30, { slowdown: 2.5 }));
    expect(judgeDimensions(pairs[0]![0], slower, thresholds).status).toBe('drift');
  });

  test('add to newer ones, and keep nothing of a run that is taken out', () => {
    const runs = researchAgent(9);
    const [old, erased, added] = [runs(40), runs(1, { user_id: 'gone' }), runs(10)];
    const stored = addToStored(older(summarise([...old, ...erased])), summarise(added));
    addToStored(stored, addSummary(emptySummary(), summarise(erased), -1));
    expect(older(stored)).toEqual(older(summarise([...old, ...added])));
    expect(stored.groups).toMatchObject({ users: [], runs: summarise(added).groups!.runs });
    expect(stored.signals.latency_ms!.binSums).toBeUndefined();
  });
});
