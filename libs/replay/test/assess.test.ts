import { addMeasurement, emptySummary } from '@agentdrift/engine';
import { assess, measureMeaning } from '../src/runner/assess.js';

const THRESHOLDS = { warn_threshold: 0.25, drift_threshold: 0.5, noise_guard: true };
const UNKNOWN = {
  input_tokens: null,
  output_tokens: null,
  cost_usd: null,
  response_chars: null,
  safety_flagged: null,
  schema_valid: null,
};
const took = (latency_ms) => ({ ...UNKNOWN, refused: false, latency_ms });

const pairs = (count, fields = {}) =>
  Array.from({ length: count }, () => ({
    distance: 0.01,
    tools: null,
    identical: false,
    error: null,
    recorded: took(1000),
    replayed: took(1000),
    ...fields,
  }));
const judge = (judged, baselines = {}) => assess(judged, { pin: null, selfRun: null, ...baselines }, THRESHOLDS);
const selfRunOf = (earlier, toolAgreement = null) => ({
  selfRun: { signals: measureMeaning(earlier).signals, toolAgreement },
});

describe('assess', () => {
  it('judges distance by how far a self-run strays, and has no verdict without one', () => {
    const scattered = [...pairs(10), ...pairs(10, { distance: 0.4 })];
    expect(judge(scattered).verdict).toBe('inconclusive');
    expect(judge(scattered, selfRunOf(scattered)).verdict).toBe('pass');
    expect(judge(scattered, selfRunOf(pairs(20))).verdict).toBe('fail');
    expect(judge(pairs(20), selfRunOf(scattered)).verdict).toBe('pass');
  });

  it('does not pass a change that is too small a sample to prove', () => {
    expect(judge(pairs(1, { distance: 0.9 }), selfRunOf(pairs(1))).verdict).toBe('inconclusive');
  });

  it('fails slower answers but not faster ones, and pairs only what both sides recorded', () => {
    expect(judge(pairs(20, { replayed: took(3000) })).reasons).toEqual(['Latency went from 1 s to 3 s']);
    const { verdict, paired } = judge([...pairs(20, { replayed: took(100) }), ...pairs(5, { recorded: took(null) })]);
    expect(verdict).toBe('pass');
    expect(paired[0]).toMatchObject({ signal: 'latency_ms', pairs: 20, recorded: 1000, replayed: 100 });
  });

  it("uses a pin's latency only where its runs are single calls", () => {
    const against = (steps) => {
      const pin = emptySummary();
      for (const [signal, value] of Object.entries({ steps, llm_calls: 1, latency_ms: 9000 }))
        addMeasurement(pin, signal, value);
      return judge(pairs(20), { pin }).dimensions[0];
    };
    expect(against(1)).toMatchObject({ against: 'pin', baseline: 9000 });
    expect(against(4)).toMatchObject({ against: 'recorded', baseline: 1000 });
  });

  it('fails when other tools are called than in a self-run', () => {
    expect(judge(pairs(10, { tools: 'different' }), selfRunOf(pairs(10), 0.9)).verdict).toBe('fail');
    expect(judge(pairs(10, { tools: 'other_arguments' }), selfRunOf(pairs(10), 0.9)).verdict).toBe('pass');
  });
});
