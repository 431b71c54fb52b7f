import { calcPrice } from '@pydantic/genai-prices';
import { decodeTrace, fingerprintTrace } from '../src/index.js';

const NOW = Date.UTC(2026, 8, 17);
const at = (seconds) => `2026-09-16T09:42:${seconds}Z`;
const fingerprint = (fields) => fingerprintTrace(decodeTrace({ run_id: 'r', agent: 'a', ...fields }), NOW);
const ofSpans = (...spans) => fingerprint({ started_at: at('00'), spans });
const tool = (name, start, end, more) => ({ type: 'tool', name, started_at: at(start), ended_at: at(end), ...more });

describe('the trajectory', () => {
  it('orders steps that start nanoseconds apart', () => {
    const spans = [tool('a', '00.000000002', '00.000000003'), tool('b', '00.000000001', '00.000000002')];
    expect(ofSpans(...spans).trajectory).toEqual(['b', 'a']);
  });

  it('is the same whichever parallel call starts first', () => {
    const race = (first, second) =>
      ofSpans(tool(first, '01.001', '02'), tool(second, '01.002', '03'), tool('after', '04', '05'));
    expect(race('maps', 'flights').trajectory).toEqual(['flights', 'maps', 'after']);
    expect(race('flights', 'maps').trajectory).toEqual(['flights', 'maps', 'after']);
  });

  it('keeps the order sent for ties and for spans with no time', () => {
    expect(ofSpans(tool('z', '01', '01'), { type: 'llm' }, tool('a', '01', '01')).trajectory).toEqual([
      'z',
      'llm',
      'a',
    ]);
  });

  it('leaves out wrappers and passed guardrails, and counts errors, retries and blocks', () => {
    const run = ofSpans(
      { type: 'custom', name: 'chain', span_id: 1 },
      { type: 'guardrail', name: 'search', parent_id: 1 },
      { type: 'tool', name: 'search', error: 'timed out', parent_id: 1 },
      { type: 'llm', model: 'm' },
      { type: 'tool', name: 'search' },
      { type: 'retrieval', name: 'constructor' },
      { type: 'guardrail', name: 'email', status: 'blocked' },
    );
    expect(run).toMatchObject({
      trajectory: ['search', 'llm', 'search', 'constructor', 'blocked:email'],
      tools: [
        ['search', 2],
        ['constructor', 1],
      ],
      steps: 5,
      llm_calls: 1,
      tool_calls: 3,
      errors: 1,
      retries: 1,
      guardrail_blocks: 1,
      versions: { model: 'm' },
    });
  });

  it("survives spans that are each other's parents", () => {
    const [a, b] = [
      { span_id: 'a', parent_id: 'b' },
      { span_id: 'b', parent_id: 'a' },
    ];
    expect(ofSpans({ type: 'llm', input_tokens: 5, ...a }, { type: 'llm', input_tokens: 5, ...b }).input_tokens).toBe(
      5,
    );
  });
});

describe('usage', () => {
  const call = (more) => ({ type: 'llm', model: 'gpt-4.1', input_tokens: 1000, output_tokens: 100, ...more });

  it('counts once what a parent repeats', () => {
    const parent = { type: 'custom', span_id: 'p', input_tokens: 2000, output_tokens: 200, cost_usd: 0.5 };
    const run = ofSpans(parent, call({ parent_id: 'p' }), call({ parent_id: 'p' }));
    expect(run).toMatchObject({ input_tokens: 2000, output_tokens: 200, cost_usd: 0.5, llm_calls: 2 });
  });

  it.each([
    ['gpt-4.1', 1000, 400],
    ['claude-sonnet-4-5', 20_000, 0],
    ['claude-sonnet-4-5', 250_000, 1000],
  ])('prices %s with %d input tokens as the table does', (model, input_tokens, cached) => {
    const listed = calcPrice({ input_tokens, cache_read_tokens: cached, output_tokens: 100 }, model, {
      timestamp: new Date(at('00')),
    });
    expect(ofSpans(call({ model, input_tokens, cached_tokens: cached })).cost_usd).toBeCloseTo(listed.total_price, 8);
  });

  it('makes the cost unknown, not lower, when one call has no price', () => {
    expect(ofSpans(call(), call({ model: 'our-own-model' })).cost_usd).toBeNull();
  });
});

describe('what was not recorded', () => {
  it('is unknown, never zero', () => {
    expect(fingerprint({})).toMatchObject({
      steps: null,
      latency_ms: null,
      cost_usd: null,
      errors: null,
      status: null,
      started_at: NOW,
    });
    expect(fingerprint({ spans: [] })).toMatchObject({ steps: 0, input_tokens: null, errors: 0 });
    expect(fingerprint({ started_at: at('05'), ended_at: at('01') }).latency_ms).toBeNull();
  });

  it("is taken from the spans, for a run's own times", () => {
    const run = fingerprint({ spans: [tool('b', '03', '04.5'), tool('a', '01', '02')] });
    expect(run).toMatchObject({ started_at: Date.parse(at('01')), latency_ms: 3500 });
  });
});

describe('times as people send them', () => {
  it.each([
    '2026-09-16T09:42:00.250Z',
    '2026-09-16T11:42:00.25+02:00',
    '2026-09-16t04:12:00.250000-0530',
    '2026-09-16 09:42:00.250000000',
    '2026-09-16 09:42:00,25 UTC',
    1_789_551_720.25,
    1_789_551_720_250,
    1_789_551_720_250_000,
    '1789551720250000000',
  ])('reads %p', (started_at) => {
    expect(fingerprint({ started_at }).started_at).toBe(Date.parse(at('00.250')));
  });

  it.each(['2026-02-30T00:00:00.000Z', '2026-09-16T25:00:00.000Z', '01/02/2026', 'yesterday', 12])(
    'refuses %p',
    (started_at) => {
      expect(decodeTrace({ run_id: 'r', agent: 'a', started_at })).toMatchObject({ field: 'started_at' });
    },
  );
});

it('reads quoted numbers, and refuses those that could be read in two ways', () => {
  expect(fingerprint({ eval_score: '0.5', spans: [{ type: 'llm', input_tokens: '3821' }] })).toMatchObject({
    eval_score: 0.5,
    input_tokens: 3821,
  });
  expect(decodeTrace({ run_id: 'r', agent: 'a', eval_score: '1,5' })).toMatchObject({ field: 'eval_score' });
});
