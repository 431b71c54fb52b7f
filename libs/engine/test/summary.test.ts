import {
  addMeasurement,
  addRun,
  addSummary,
  compare,
  emptySummary,
  momentsOf,
  signalNamed,
  summarise,
} from '@agentdrift/engine';
import fc from 'fast-check';
import { researchAgent, runOf, START } from './sample-runs.js';

const settings = { seed: 7, numRuns: 40 };
const stored = (summary) => JSON.parse(JSON.stringify(summary));
const moments = (summary, name) => momentsOf(summary, signalNamed(name)!);

const step = fc.constantFrom('llm', 'search', 'fetch', '__proto__', 'constructor', 'START', 'a → b', '7');
const anyRun = fc
  .tuple(
    fc.array(step, { maxLength: 12 }),
    fc.record({
      latency_ms: fc.option(fc.double({ min: 0, max: 1e8, noNaN: true })),
      cost_usd: fc.option(fc.double({ min: 0, max: 50, noNaN: true })),
      eval_score: fc.option(fc.double({ min: -5, max: 5, noNaN: true })),
      refused: fc.option(fc.boolean()),
      user_id: fc.option(fc.string({ maxLength: 2 })),
      conversation_id: fc.option(fc.string({ maxLength: 2 })),
      started_at: fc.integer({ min: START, max: START + 30_000 }),
      models: fc.uniqueArray(step, { maxLength: 2 }),
    }),
  )
  .map(([trajectory, fields]) => runOf(trajectory, fields));

function inBatches(runs, size) {
  const total = emptySummary();
  for (let at = 0; at < runs.length; at += size) addSummary(total, stored(summarise(runs.slice(at, at + size))));
  return total;
}

test('batch size and order leave no trace, to the last digit', () => {
  fc.assert(
    fc.property(fc.array(anyRun, { maxLength: 60, size: 'max' }), fc.integer({ min: 1, max: 20 }), (runs, size) => {
      expect(inBatches(runs.toReversed(), size)).toEqual(summarise(runs));
      expect(runs.reduce((summary, run) => addRun(summary, run), emptySummary())).toEqual(summarise(runs));
    }),
    settings,
  );
});

test('nor do they when the runs are spread over years, and slices of time have to widen', () => {
  const anyTime = fc.integer({ min: 0, max: 36 }).chain((bits) => fc.integer({ min: START, max: START + 2 ** bits }));
  const timedRun = fc.tuple(anyRun, anyTime).map(([run, started_at]) => ({ ...run, started_at }));
  fc.assert(
    fc.property(
      fc.array(timedRun, { minLength: 70, maxLength: 150 }),
      fc.integer({ min: 1, max: 60 }),
      (runs, size) => {
        expect(inBatches(runs.toReversed(), size)).toEqual(summarise(runs));
      },
    ),
    { ...settings, numRuns: 10 },
  );
});

test('subtracting undoes adding, also when it comes first', () => {
  fc.assert(
    fc.property(fc.array(anyRun), fc.array(anyRun), (kept, removed) => {
      const both = summarise([...removed, ...kept]);
      expect(addSummary(stored(both), summarise(removed), -1)).toEqual(summarise(kept));
      const debt = removed.reduce((summary, run) => addRun(summary, run, -1), emptySummary());
      expect(addSummary(debt, both)).toEqual(summarise(kept));
    }),
    settings,
  );
});

test('a revised run can be stored as a difference', () => {
  const [old, revised] = [runOf(['llm'], { eval_score: 0.2 }), runOf(['llm'], { eval_score: 0.9 })];
  const difference = addRun(addRun(emptySummary(), old, -1), revised);
  expect(addSummary(summarise([old]), stored(difference))).toEqual(summarise([revised]));
});

describe('past the caps', () => {
  const runs = Array.from({ length: 1500 }, (_, at) => runOf(['llm', 'search', `lookup_${(at * 7) % 900}`]));
  const whole = summarise(runs);

  test('names fold into other, every run counts, and order still leaves no trace', () => {
    expect(Object.keys(whole.tools.names)).toHaveLength(300);
    expect(whole.tools.names.search![0]).toBe(1500);
    expect(Object.values(whole.tools.names).reduce((calls, row) => calls + row[1], whole.tools.other!.row[1])).toBe(
      3000,
    );
    expect(whole.patterns.runs).toEqual({ 'llm → search → …': 1500 });
    expect(inBatches(runs.toReversed(), 77)).toEqual(whole);
    expect(runs.reduce((summary, run) => addRun(summary, run), emptySummary())).toEqual(whole);
  });

  test('a folded name is not taken for one that is gone', () => {
    const steady = (count) => Array.from({ length: count }, () => runOf(['llm', 'a_tool_with_a_long_name']));
    const { findings } = compare(summarise(steady(200)), summarise([...runs.slice(0, 400), ...steady(20_000)]));
    expect(findings.filter(({ subject }) => subject === 'a_tool_with_a_long_name')).toEqual([]);
  });
});

test('unknown values are left out', () => {
  const summary = summarise([100, null, 300].map((latency_ms) => runOf([], { latency_ms, steps: null })));
  expect(moments(summary, 'latency_ms')).toEqual({ n: 2, mean: 200, variance: 20_000 });
  expect(moments(summary, 'steps')).toBeNull();
  expect([summary.runs, summary.transitions.runs]).toEqual([3, 0]);
});

test('an absurd value survives storage', () => {
  const summary = summarise([runOf([], { eval_score: 1e308 }), runOf([], { eval_score: -1e308 })]);
  expect(stored(summary)).toEqual(summary);
});

test('a trajectory that was cut does not end', () => {
  expect(Object.keys(summarise([runOf(['llm', 'search'], { steps: 900 })]).transitions.names)).toEqual([
    'START → llm',
    'llm → search',
  ]);
});

test('a measurement is not a run', () => {
  const summary = addMeasurement(emptySummary(), 'quality_score', 0.8);
  expect([summary.runs, moments(summary, 'quality_score')!.mean]).toEqual([0, 0.8]);
  expect(() => addMeasurement(summary, 'qualty', 1)).toThrow('no signal named qualty');
});

test('a typical summary is about 6 KB, and 4 KB more for each kind of id, however many runs it holds', () => {
  const size = (runs) => JSON.stringify(summarise(runs)).length;
  expect(size(researchAgent(1)(5000))).toBeLessThan(6500);
  expect(size(researchAgent(1)(5000, (chance) => ({ conversation_id: `${chance}` })))).toBeLessThan(10_500);
});

test('no id can be read in a summary', () => {
  const summary = summarise([runOf(['llm'], { user_id: 'jane@example.com', conversation_id: 'chat-8841' })]);
  expect(JSON.stringify(summary)).not.toMatch(/jane|8841/);
  expect([summary.groups!.users, summary.groups!.conversations]).toEqual([[expect.any(Number)], [expect.any(Number)]]);
});

test('taking out absurd values leaves nothing of them', () => {
  const kept = researchAgent(1)(50);
  const absurd = [2.3e12, 3e10, 7.7e10, 9e12].map((latency_ms) => ({ ...kept[0]!, latency_ms }));
  const rest = absurd.reduce((summary, run) => addRun(summary, run, -1), summarise([...absurd, ...kept]));
  expect(rest).toEqual(summarise(kept));
});
