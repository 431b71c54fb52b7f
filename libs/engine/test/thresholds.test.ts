import { dimensionVerdictSchema } from '@agentdrift/contracts';
import { addMeasurement, emptySummary, judgeDimensions, summarise } from '@agentdrift/engine';
import { runOf } from './sample-runs.js';

const defaults = { warn_threshold: 0.25, drift_threshold: 0.5, noise_guard: true };
const latencies = (values) => summarise(values.map((latency_ms) => runOf(['llm'], { latency_ms })));
const steady = (latency) => latencies(Array(30).fill(latency));
const verdictOf = ({ dimensions }, name) =>
  dimensionVerdictSchema.parse(dimensions.find(({ signal }) => signal === name));

test.each([
  [1000, 1240, 0.24, 'stable'],
  [1000, 1250, 0.25, 'warn'],
  [1000, 1500, 0.5, 'drift'],
  [1000, 400, 0.6, 'drift'],
  [10, 30, 0.2, 'stable'],
])('latency from %i to %i ms is a change of %f, and %s', (before, after, change, status) => {
  const judgement = judgeDimensions(steady(before), steady(after), defaults);
  expect(verdictOf(judgement, 'latency_ms')).toMatchObject({ change, status });
  expect(judgement.status).toBe(status);
  expect(judgement.findings.map(({ signal, rule }) => [signal, rule])).toEqual(
    status === 'drift' ? [['latency_ms', 'threshold']] : [],
  );
});

test.each([[[9000]], [[500, 900, 7000]]])(
  'a move within noise is held at warn unless the guard is off: %j',
  (values) => {
    const judge = (noise_guard) =>
      verdictOf(judgeDimensions(steady(1000), latencies(values), { ...defaults, noise_guard }), 'latency_ms');
    expect(judge(true)).toMatchObject({
      status: 'warn',
      within_noise: true,
      reason: expect.stringContaining('within noise'),
    });
    expect(judge(false).status).toBe('drift');
  },
);

test('a drift threshold below warn is lifted to it', () => {
  const judge = (latency) =>
    judgeDimensions(steady(1000), steady(latency), { ...defaults, drift_threshold: 0.1 }).status;
  expect([judge(1200), judge(1250)]).toEqual(['stable', 'drift']);
});

test('a rate near zero is measured against its floor', () => {
  const refusing = (count) => summarise(Array.from({ length: 1000 }, (_, at) => runOf([], { refused: at < count })));
  expect(verdictOf(judgeDimensions(refusing(0), refusing(25), defaults), 'refusal_rate')).toMatchObject({
    change: 0.5,
    status: 'drift',
  });
});

test('what cannot be judged is unknown, and says why', () => {
  const unpinned = judgeDimensions(null, steady(1000), defaults);
  expect([unpinned.status, ...unpinned.dimensions.map(({ reason }) => reason)]).toEqual([
    'unknown',
    ...Array(9).fill('No baseline is pinned'),
  ]);
  const quiet = judgeDimensions(steady(1000), emptySummary(), defaults);
  expect(verdictOf(quiet, 'latency_ms').reason).toBe('No run recorded it in this period');
  expect(verdictOf(quiet, 'quality_score').reason).toBe("No replay completed in the baseline's range");
});

test('replay measurements are judged with no runs', () => {
  const scored = (scores) =>
    scores.reduce((summary, score) => addMeasurement(summary, 'quality_score', score), emptySummary());
  const { findings } = judgeDimensions(scored([0.9, 0.8, 0.85, 0.9]), scored([0.3, 0.35, 0.2, 0.3]), defaults);
  expect(findings).toMatchObject([{ signal: 'quality_score', direction: 'worse' }]);
});
