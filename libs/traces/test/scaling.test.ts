import { createHash } from 'node:crypto';
import { brotliCompressSync } from 'node:zlib';
import { LIMITS } from '@agentdrift/contracts';
import {
  assembleTrace,
  decodeOtlpJson,
  decodeOtlpProtobuf,
  decodeTrace,
  FAST_BROTLI,
  fingerprintTrace,
  mapSpans,
  matchesAskedFormat,
  TraceError,
} from '../src/index.js';
import { agent, asProtobuf, chat, exportOf, span, spanId, tool, TRACE_ID } from './otlp/exports.js';

const NOW = Date.UTC(2026, 8, 17);
const PIECES = 32;
const many = (count, make) => Array.from({ length: count }, (_, index) => make(index));

function cpuTime(work) {
  const before = process.cpuUsage();
  work();
  const { user, system } = process.cpuUsage(before);
  return user + system;
}

/**
 * One input of the full size against 32 that add up to it. The ratio of their processor times is about 1 for linear
 * work and up to 32 for quadratic work, on a machine of any speed. Noise only adds time, so the best of five counts.
 */
function expectNearLinear(size, make, work) {
  const [whole, piece] = [make(size), make(Math.floor(size / PIECES))];
  let [wholeTime, piecesTime] = [Infinity, Infinity];
  for (let round = 0; round < 5 && (round < 2 || wholeTime > 2 * piecesTime); round++) {
    piecesTime = Math.min(
      piecesTime,
      cpuTime(() => many(PIECES, () => work(piece))),
    );
    wholeTime = Math.min(
      wholeTime,
      cpuTime(() => work(whole)),
    );
  }
  expect(wholeTime / piecesTime).toBeLessThan(4);
}

const call = (more) => ({ type: 'llm', model: 'gpt-4o', input_tokens: 10, output_tokens: 5, ...more });
const at = (ms) => new Date(NOW - 60_000 + ms).toISOString();

const recursiveAgent = (spans) =>
  many(Math.floor(spans / 3), (level) => [
    { type: 'custom', name: 'agent', span_id: `a${level}`, parent_id: `a${level - 1}` },
    call({ parent_id: `a${level}` }),
    { type: 'tool', name: 'search', cost_usd: 0.001, parent_id: `a${level}` },
  ]).flat();

const TRACE_SHAPES = {
  'a recursive agent with a cost at each level': recursiveAgent,
  'a chain of calls': (spans) => many(spans, (n) => call({ span_id: n, parent_id: n - 1 })),
  'a chain sent from its end': (spans) => many(spans, (n) => call({ span_id: n, parent_id: n + 1 })),
  'a cycle with leaves': (spans) => many(spans, (n) => call({ span_id: n, parent_id: (n + 1) % (spans >> 1) })),
  'one parent of all': (spans) =>
    many(spans, (n) => call({ span_id: n, parent_id: 0, cost_usd: n % 2 ? 0.1 : undefined })),
  'a model for each call': (spans) => many(spans, (n) => ({ type: 'llm', model: `model ${n}` })),
  'parallel tools with ids in their names': (spans) =>
    many(spans, (n) => ({ type: 'tool', name: `GET /orders/${n}`, started_at: at(0), ended_at: at(10) })),
};

const mapped = (id, more) => ({
  trace_id: TRACE_ID,
  span_id: spanId(id),
  start: id,
  end: 1e9 - id,
  service: 'shop',
  step: { type: 'custom', name: 'step', status: 'success' },
  ...more,
});
const below = (id, parent, more?) => mapped(id, { parent_id: spanId(parent), ...more });
const root = mapped(0, { entry: true, step: undefined });
const named = { invocation: true, agent: 'helper' };

const OTLP_SHAPES = {
  'a chain under an agent': (spans) => [root, below(1, 0, named), ...many(spans, (n) => below(n + 2, n + 1))],
  'a chain whose children start first': (spans) => [
    mapped(spans, { entry: true, ...named }),
    ...many(spans, (n) => below(n, n + 1)),
  ],
  'a cycle': (spans) => many(spans, (n) => below(n, (n + 1) % spans, named)),
  'many agents and loose steps': (spans) => [root, ...many(spans, (n) => below(n + 1, 0, n % 2 ? named : {}))],
  'many agents under a long chain': (spans) => [
    mapped(spans, { entry: true, step: undefined }),
    ...many(spans, (n) => (n < spans / 2 ? below(n, spans >> 1, named) : below(n, n + 1, { step: undefined }))),
  ],
  'orphans among the processes of other services': (spans) =>
    many(spans, (n) => (n % 2 ? below(n, 1e9) : mapped(n, { entry: true, service: 'other', step: undefined }))),
};

describe('the work on a trace', () => {
  it.each(Object.keys(TRACE_SHAPES))('is near linear for %s', (shape) => {
    const make = (spans) => ({ run_id: 'r', agent: 'a', spans: TRACE_SHAPES[shape](spans) });
    expectNearLinear(9999, make, (sent) => fingerprintTrace(decodeTrace(sent), NOW));
  });

  it.each(Object.keys(OTLP_SHAPES))('is near linear for OTLP spans in %s', (shape) => {
    expectNearLinear(16_000, OTLP_SHAPES[shape], assembleTrace);
  });

  it('counts each call of a recursive agent once', () => {
    const run = fingerprintTrace(decodeTrace({ run_id: 'r', agent: 'a', spans: recursiveAgent(9999) }), NOW);
    expect(run).toMatchObject({ llm_calls: 3333, tool_calls: 3333, input_tokens: 33_330 });
    expect(run.cost_usd).toBeCloseTo(3333 * (0.001 + 10 * 2.5e-6 + 5 * 1e-5));
  });

  it('keeps a chain of any depth in one run', () => {
    const { state, runs } = assembleTrace(OTLP_SHAPES['a chain under an agent'](3000));
    expect([state, runs.length, runs[0].spans.at(-1).parent_id]).toEqual(['whole', 1, spanId(3000)]);
  });
});

describe('a schema for structured output', () => {
  const check = (schema, value) =>
    matchesAskedFormat({ response_format: { type: 'json_schema', schema } }, JSON.stringify(value));
  const nested = (depth, leaf) => (depth === 0 ? leaf : { next: nested(depth - 1, leaf) });
  const link = (kind) => ({ type: 'object', properties: { kind: { const: kind }, next: { $ref: '#' } } });

  it('is not run when its unions multiply', () => {
    const twice = (n) => ({ anyOf: [{ $ref: `#/$defs/${n + 1}` }, { $ref: `#/$defs/${n + 1}` }] });
    const $defs = Object.fromEntries([...many(60, twice), { type: 'string' }].entries());
    expect(check({ $defs, ...twice(0) }, 7)).toBeUndefined();
    expect(check({ anyOf: [link('a'), link('b'), { type: 'null' }] }, nested(50, 7))).toBeUndefined();
  });

  it('is run once for a type that is listed twice', () => {
    const doubled = (depth) => ({ type: ['object', 'object'], properties: depth ? { next: doubled(depth - 1) } : {} });
    expect(check(doubled(30), nested(30, 7))).toBe(false);
  });

  it('is run when it is recursive and cheap', () => {
    const schema = { anyOf: [link('a'), { type: 'null' }] };
    expect([check(schema, nested(50, null)), check(schema, nested(50, 7))]).toEqual([true, false]);
  });
});

describe('what passes the size check', () => {
  /** Ideographs that do not compress. */
  function noise(seed, chars) {
    const bytes = createHash('shake256', { outputLength: 2 * chars })
      .update(String(seed))
      .digest();
    return many(chars, (n) => String.fromCharCode(0x3400 + (bytes.readUInt16LE(2 * n) % 0xa000))).join('');
  }
  const packed = (value) => brotliCompressSync(JSON.stringify(value), FAST_BROTLI).length;
  const labelled = (n, type = 'llm') => {
    const fields = ['name', 'span_id', 'parent_id', 'model', 'provider', 'finish_reason'];
    return { type, ...Object.fromEntries(fields.map((field) => [field, noise(field + n, 256)])) };
  };

  it('counts ids and models', () => {
    const spans = many(350, (n) => ({ ...labelled(n), name: 'n' }));
    expect(decodeTrace({ run_id: 'r', agent: 'a', spans })).toEqual(
      new TraceError('spans', 'over 700000 bytes compressed, even with its text cut'),
    );
  });

  it('gives a fingerprint that fits in a message too', () => {
    const spans = many(1000, (n) =>
      n % 5 ? { type: 'tool', name: noise(n, 256) } : { type: 'llm', model: noise(n, 256) },
    );
    const run = fingerprintTrace(decodeTrace({ run_id: 'r', agent: 'a', spans }), NOW);
    expect(Buffer.byteLength(JSON.stringify(run))).toBeLessThan(LIMITS.compressedTraceBytes / 3);
  });

  it('holds for one OTLP span', () => {
    const said = (role, seed, chars) => JSON.stringify([{ role, content: noise(seed, chars) }]);
    const attributes = {
      ...chat(1, 1),
      'gen_ai.input.messages': said('user', 1, 255_000),
      'gen_ai.output.messages': said('assistant', 2, 32_000),
    };
    const events = many(20_000, (n) => ['gen_ai.evaluation.result', { 'gen_ai.evaluation.score.value': Math.sin(n) }]);
    const { spans } = mapSpans(decodeOtlpJson(exportOf([span({ id: 1, attributes, events })])));
    expect(packed(spans)).toBeLessThan(LIMITS.compressedTraceBytes);
  });
});

describe('an OTLP export', () => {
  it('is refused when its resource would be copied into far more than was sent', () => {
    const resource = Object.fromEntries(
      many(32, (n) => [`agentdrift.version.${'k'.repeat(150)}${n}`, 'v'.repeat(256)]),
    );
    const spans = many(3000, (n) => span({ id: n + 1, attributes: n ? tool('t') : agent('a') }));
    expect(() => mapSpans(decodeOtlpJson(exportOf(spans, resource)))).toThrow('too many spans for the size');
  });

  it('is refused before it has built millions of empty values', () => {
    const values = Array.from({ length: 1_500_001 }).fill({});
    const attributes = [{ key: 'k', value: { arrayValue: { values } } }];
    const bytes = asProtobuf(exportOf([{ ...span({ id: 1 }), attributes }]));
    expect(() => decodeOtlpProtobuf(bytes)).toThrow('1500000 attribute values');
  });
});
