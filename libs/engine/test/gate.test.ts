import { gateSchema } from '@agentdrift/contracts';
import { addSummary, emptySummary, gateMarkdown, judgeGate, sharedPeriod, summarise } from '@agentdrift/engine';
import { researchAgent } from './sample-runs.js';

function gateOf(count, habits, seed = 1) {
  const runs = researchAgent(seed);
  return gateSchema.parse(judgeGate(summarise(runs(count)), summarise(runs(count, habits))));
}

/** The first verdict that is not inconclusive, asking after every 20 runs on each side. */
function polled(seed, habits) {
  const runs = researchAgent(seed);
  const [a, b] = [emptySummary(), emptySummary()];
  while (b.runs < 2000) {
    const { verdict } = judgeGate(addSummary(a, summarise(runs(20))), addSummary(b, summarise(runs(20, habits))));
    if (verdict !== 'inconclusive') return { verdict, runs: b.runs };
  }
  return { verdict: 'inconclusive', runs: b.runs };
}
const outcomes = (habits) => Array.from({ length: 60 }, (_, seed) => polled(seed, habits));

test('polled, an unchanged agent passes, most often within 200 runs', () => {
  const all = outcomes({});
  expect(all.filter(({ verdict }) => verdict !== 'pass')).toEqual([]);
  expect(all.filter(({ runs }) => runs <= 200).length).toBeGreaterThan(30);
});

test.each([[{ slowdown: 1.4 }], [{ failures: 0.15 }]])('polled, a regression of the tolerance fails: %j', (habits) => {
  expect(outcomes(habits).filter(({ verdict }) => verdict !== 'fail').length).toBeLessThanOrEqual(3);
});

test('an improvement passes, and so does a new model that behaves alike', () => {
  const gate = gateOf(200, { slowdown: 0.4, failures: 0, models: ['large'] });
  expect(gate.verdict).toBe('pass');
  expect(gate.other_changes.map(({ signal }) => signal)).toEqual(expect.arrayContaining(['latency_ms', 'model']));
});

test('a gross regression fails early, with its numbers', () => {
  expect(gateOf(20, { extraSearches: 4 }).reason).toMatch(/^The candidate is worse: steps rose from [\d.]+ to 1\d/);
});

test.each([0, 5, 25])('%i runs never pass, however good', (count) => {
  expect(gateOf(count, { slowdown: 0.1, failures: 0 }).verdict).toBe('inconclusive');
});

test('a signal that the candidate stopped recording holds the gate', () => {
  expect(gateOf(1000, { eval_score: null })).toMatchObject({
    verdict: 'inconclusive',
    reason: "The candidate's runs do not record evaluation score.",
  });
});

test('names stay text in Markdown', () => {
  const markdown = gateMarkdown(gateOf(100, { lastTool: '`<img src=x>\n# @all' }), {
    baseline: '[a](b)',
    candidate: '``',
  });
  expect(markdown).toContain('Candidate ``` `` ``` (100 runs) against baseline `[a](b)` (100 runs).');
  expect(markdown).toContain('\n- `` Runs that use `<img src=x> # @all rose from 0% to 100% ``\n');
});

test('only versions that ran side by side share a period', () => {
  const minutes = (from, to) => Array.from({ length: to - from + 1 }, (_, at) => ({ at: from + at, runs: 5 }));
  expect(sharedPeriod(minutes(0, 999), minutes(900, 1000))).toEqual({ from: 900, to: 1000 });
  expect(sharedPeriod(minutes(0, 910), minutes(900, 1000))).toBeNull();
  expect(sharedPeriod(minutes(0, 100), minutes(200, 300))).toBeNull();
  expect(sharedPeriod([], minutes(0, 5))).toBeNull();
});
