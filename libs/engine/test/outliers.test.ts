import { compare, judgeDimensions, judgeGate, summarise } from '@agentdrift/engine';
import { researchAgent } from './sample-runs.js';

const thresholds = { warn_threshold: 0.25, drift_threshold: 0.5, noise_guard: true };
const UNTIL_2100_MS = 2.3e12;
const meanOf = (runs, field) => runs.reduce((sum, run) => sum + run[field], 0) / runs.length;
const scaled = (runs, field, factor) => runs.map((run) => ({ ...run, [field]: factor * run[field] }));
const rowOf = (rows, name) => rows.find(({ signal }) => signal === name);

const withIds = (chance) => ({ user_id: `${Math.floor(100 * chance)}` });

describe.each([
  ['latency_ms', 4, UNTIL_2100_MS],
  ['latency_ms', 4, 900_000],
  ['output_tokens', 4, 5e9],
  ['cost_usd', 4, 1e6],
  ['llm_calls', 2, 9999],
  ['eval_score', 0.5, 85],
  ['eval_score', 0.5, -1e9],
])('%s times %f, with one run at %f', (field, factor, wild) => {
  describe.each([
    ['baseline', {}],
    ['current', {}],
    ['baseline', withIds],
    ['current', withIds],
  ])('in the %s runs (%#)', (side, habits) => {
    const runs = researchAgent(1);
    const [before, same] = [runs(300, habits), runs(300, habits)];
    const after = scaled(same, field, factor);
    const sides = (current) =>
      [before, current].map((some, at) =>
        summarise(at === Number(side === 'current') ? [...some, { ...some[0], [field]: wild }] : some),
      );

    test('the change is found, with the means of the other runs and a label that says so', () => {
      const { status, findings, signals } = compare(...sides(after));
      const figures = {
        baseline: expect.closeTo(meanOf(before, field), 2),
        current: expect.closeTo(meanOf(after, field), 2),
      };
      const row = {
        ...figures,
        label: expect.stringMatching(/ without 1 outlier$/),
        baseline_runs: 300,
        current_runs: 300,
      };
      expect(status).toBe('drift');
      expect(findings).toMatchObject([
        { signal: field, ...figures, summary: expect.stringContaining('without 1 outlier') },
      ]);
      expect(rowOf(signals, field)).toMatchObject(row);
      expect(rowOf(judgeGate(...sides(after)).checks, field)).toMatchObject({ ...row, verdict: 'fail' });
      const pinned = judgeDimensions(...sides(after), thresholds);
      expect(pinned.status).toBe(rowOf(pinned.dimensions, field) ? 'drift' : 'stable');
    });

    test('it is no change by itself', () => {
      expect([
        compare(...sides(same)).status,
        judgeDimensions(...sides(same), thresholds).status,
        judgeGate(...sides(same)).verdict,
      ]).toEqual(['stable', 'stable', 'pass']);
    });
  });
});

const stalled = (runs, count, latency) =>
  runs.map((run, at) => (at % 19 === 0 && at / 19 < count ? { ...run, latency_ms: latency * (1 + at / 1000) } : run));

test('several outliers on both sides hide nothing', () => {
  const runs = researchAgent(2);
  const [a, b] = [stalled(runs(200), 3, UNTIL_2100_MS), stalled(runs(50, { slowdown: 4 }), 2, 1e8)].map(summarise);
  expect(compare(a!, b!).findings[0]!.summary).toMatch(/^Latency without 5 outliers rose/);
});

const until2100 = (runs, every) =>
  runs.map((run, at) => (at % every === 0 ? { ...run, latency_ms: UNTIL_2100_MS } : run));

test.each([
  ['baseline', 5, 0],
  ['current runs', 0, 10],
  ['runs on both sides', 10, 10],
])('many of the %s may end in 2100', (_, inBaseline, inCurrent) => {
  const runs = researchAgent(6);
  const [a, b] = [until2100(runs(300), inBaseline), until2100(runs(60, { slowdown: 4 }), inCurrent)].map(summarise);
  expect(compare(a!, b!)).toMatchObject({ status: 'drift', findings: [{ signal: 'latency_ms', direction: 'worse' }] });
  expect(judgeGate(a!, b!).verdict).toBe('fail');
});

test.each([20, 35, 50, 80, 120])('timeouts of %i times the usual latency on both sides are no change', (factor) => {
  const runs = researchAgent(7);
  const timeout = factor * meanOf(runs(100), 'latency_ms');
  const sample = (count) => summarise(runs(count, (chance) => (chance < 0.04 ? { latency_ms: timeout } : {})));
  const [many, few] = [sample(4000), sample(600)];
  expect([compare(many, few).findings, compare(few, many).findings]).toEqual([[], []]);
  expect(judgeGate(few, many).verdict).not.toBe('fail');
});

test('several outliers in a candidate keep it from passing', () => {
  const runs = researchAgent(3);
  const gate = judgeGate(summarise(runs(1000)), summarise(stalled(runs(1000), 4, 1e7)));
  expect(gate.checks[0]).toMatchObject({ label: 'Latency', verdict: 'inconclusive', current_runs: 1000 });
});

test('enough of them are the change', () => {
  const runs = researchAgent(4);
  const [a, b] = [summarise(runs(1000)), summarise(stalled(runs(1000), 45, 1e6))];
  expect(compare(a, b).findings[0]!.summary).toMatch(/^Latency rose/);
  expect(judgeGate(a, b).verdict).toBe('fail');
});

test.each([1, 3])('a summary from before bins had sums loses its %i outliers too', (count) => {
  const runs = researchAgent(5);
  const before = runs(200);
  const pin = summarise([...before, ...runs(count, { latency_ms: UNTIL_2100_MS })]);
  delete pin.groups;
  delete pin.signals.latency_ms!.binSums;
  const { findings } = judgeDimensions(pin, summarise(runs(50, { slowdown: 4 })), thresholds);
  expect(findings).toMatchObject([{ direction: 'worse', baseline: expect.closeTo(meanOf(before, 'latency_ms'), 2) }]);
});

test('ordinary skew has no outliers', () => {
  const labels = Array.from({ length: 50 }, (_, seed) => researchAgent(seed)).flatMap((runs) =>
    compare(summarise(runs(200)), summarise(runs(50))).signals.map(({ label }) => label),
  );
  expect(labels.filter((label) => label.includes('outlier'))).toEqual([]);
});
