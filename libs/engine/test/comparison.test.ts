import { comparisonSchema } from '@agentdrift/contracts';
import { compare, emptySummary, findChanges, summarise } from '@agentdrift/engine';
import { researchAgent, runOf, seeded } from './sample-runs.js';

const compared = (before, after) => compare(summarise(before), summarise(after));
const repeat = (count, make) => Array.from({ length: count }, (_, at) => make(at));
const named = ({ findings }) => findings.map(({ signal, subject }) => (subject ? `${signal} ${subject}` : signal));

test.each([
  [19, 50, 'unknown'],
  [200, 9, 'unknown'],
  [20, 10, 'drift'],
])('a gross change with %i and %i runs is %s', (baseline, current, status) => {
  const runs = researchAgent(1);
  expect(compared(runs(baseline), runs(current, { extraSearches: 4 })).status).toBe(status);
});

test('empty summaries give a whole, valid comparison', () => {
  expect(comparisonSchema.parse(compare(emptySummary(), emptySummary()))).toMatchObject({
    status: 'unknown',
    score: 0,
  });
});

describe.each([
  [200, 50],
  [20, 10],
  [40, 40],
])('at most 1 comparison in 100 of an unchanged agent has a finding, at %i against %i', (baseline, current) => {
  const flagged = (runs) =>
    repeat(600, () => findChanges(summarise(runs(baseline)), summarise(runs(current)))).filter(
      ({ length }) => length > 0,
    ).length;
  const from = (pool, random) => (count) => repeat(count, () => pool[Math.floor(random() * pool.length)]);

  test('with skewed amounts', () => {
    expect(flagged(from(researchAgent(2)(3000), seeded(2)))).toBeLessThanOrEqual(6);
  });

  test('with many tools, called in bursts', () => {
    const random = seeded(3);
    const burst = () => Array(Math.ceil(1 / (random() + 0.03))).fill(`tool_${Math.floor(40 * random() ** 2)}`);
    expect(
      flagged(
        from(
          repeat(3000, () => runOf(['llm', ...burst(), 'llm', ...burst()])),
          random,
        ),
      ),
    ).toBeLessThanOrEqual(6);
  });
});

test.each([
  ['latency_ms', 'worse', { slowdown: 1.7 }],
  ['latency_ms', 'better', { slowdown: 0.5 }],
  ['error_rate', 'worse', { failures: 0.35 }],
  ['eval_score', 'worse', { eval_score: 0.7 }],
  ['steps', 'changed', { extraSearches: 1 }],
  ['blocked_rate', 'worse', (chance) => ({ guardrail_blocks: Number(chance < 0.25) })],
  ['tool_use', 'changed', (chance) => (chance < 0.25 ? { lastTool: 'send_email' } : {})],
  ['tool_mix', 'changed', { lastTool: 'send_email' }],
  ['model', 'changed', (chance) => ({ models: [chance < 0.25 ? 'large' : 'small'] })],
])('finds a change in %s (%s)', (signal, direction, habits) => {
  const runs = researchAgent(4);
  const { findings } = comparisonSchema.parse(compared(runs(200), runs(50, habits)));
  expect(findings).toContainEqual(expect.objectContaining({ signal, direction }));
});

test.each([
  [1190, 'stable', 0],
  [1200, 'warn', 6],
  [1400, 'drift', 12],
  [1800, 'drift', 20],
])('a certain move from 1000 to %i ms is %s', (latency_ms, status, score) => {
  const at = (latency) => repeat(50, () => runOf(['llm'], { latency_ms: latency }));
  expect(comparisonSchema.parse(compared(at(1000), at(latency_ms)))).toMatchObject({ status, score });
});

test('reordered steps are found with every count unchanged', () => {
  const comparison = compared(
    repeat(30, () => runOf(['check', 'pay', 'llm'])),
    repeat(15, () => runOf(['pay', 'check', 'llm'])),
  );
  expect(named(comparison)).toEqual(['transition START → check', 'transition START → pay', 'transition_mix']);
  expect(comparison.patterns).toContainEqual({ pattern: 'pay → check → llm', baseline: 0, current: 1 });
  expect(comparison.transitions.find(({ from, to }) => from === 'pay' && to === 'check')).toMatchObject({
    baseline: { runs: 0 },
    current: { runs: 1 },
  });
});

test('one runaway run is not a changed tool mix', () => {
  const runs = researchAgent(5);
  expect(named(compared(runs(200), [...runs(49), runOf(Array(400).fill('fetch'))]))).toEqual([]);
});

test('a large move on weaker evidence is listed only beside established drift, and as low', () => {
  const steps = (at, base) => ({ steps: base + (at % 2) * 10 });
  const before = repeat(40, (at) => runOf(['llm'], { ...steps(at, 10), models: ['old'] }));
  const after = (model) => repeat(40, (at) => runOf(['llm'], { ...steps(at, 13), models: [model] }));
  expect(compared(before, after('old')).status).toBe('stable');
  expect(compared(before, after('new')).findings.at(-1)).toMatchObject({
    severity: 'low',
    summary: 'Steps rose from 15 to 18 (+20%), on weaker evidence',
  });
});

test('a signal that stops being recorded is missing, not a drop', () => {
  const runs = researchAgent(6);
  expect(compared(runs(200), runs(50, { cost_usd: null, models: [] }))).toMatchObject({
    status: 'stable',
    missing: ['cost_usd'],
  });
});

test('distributions give shares of runs between round edges', () => {
  const at = (values) => values.map((latency_ms) => runOf([], { latency_ms }));
  expect(
    compared(at([1000, 1199]), at([1100, 2600])).distributions.find(({ signal }) => signal === 'latency_ms')!.bins,
  ).toEqual([
    { from: 1000, to: 1200, baseline: 1, current: 0.5 },
    { from: 2500, to: 3000, baseline: 0, current: 0.5 },
  ]);
});

test.each(['__proto__', 'constructor'])('%s is an ordinary tool', (name) => {
  const runs = researchAgent(7);
  expect(named(compared(runs(40), runs(20, { lastTool: name })))).toContain(`tool_use ${name}`);
});
