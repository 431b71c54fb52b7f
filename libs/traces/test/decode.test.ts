import { LIMITS, SPAN_TYPES, STATUSES, traceSchema } from '@agentdrift/contracts';
import fc from 'fast-check';
import { decodeTrace, fingerprintTrace, TraceError } from '../src/index.js';

const RECEIVED_AT = Date.parse('2026-09-16T10:00:00Z');
const check = (...parts) => fc.assert(fc.property(...parts), { seed: 9, numRuns: 400 });
const overTheWire = (value) => JSON.parse(JSON.stringify(value));

const name = fc.oneof(
  fc.string({ unit: 'grapheme', maxLength: 12 }).map((text) => `n${text}`),
  fc.constantFrom('constructor', 'toString', 'hasOwnProperty'),
);
const moment = fc.integer({ min: Date.parse('2002-01-01'), max: RECEIVED_AT });
const json = fc.jsonValue({ maxDepth: 2 });
const times = { started_at: moment, ended_at: moment };
const span = fc.record(
  {
    type: fc.constantFrom(...SPAN_TYPES),
    status: fc.constantFrom(...STATUSES),
    name,
    model: name,
    span_id: name,
    parent_id: name,
    input_tokens: fc.nat(),
    output_tokens: fc.nat(),
    cached_tokens: fc.nat(),
    input: json,
    output: json,
    request: json,
    refused: fc.boolean(),
    ...times,
  },
  { requiredKeys: ['type'] },
);
const validTrace = fc.record(
  {
    run_id: name,
    agent: name,
    status: fc.constantFrom(...STATUSES),
    input: json,
    output: json,
    versions: fc.dictionary(name, name, { maxKeys: 3 }),
    metadata: fc.dictionary(name, json, { maxKeys: 3 }),
    spans: fc.array(span, { maxLength: 4 }),
    ...times,
  },
  { requiredKeys: ['run_id', 'agent'] },
);

const hostile = fc.oneof(
  json,
  fc.string({ unit: 'binary', maxLength: 8 }),
  fc.constantFrom('\0', '\ud800', '', '__proto__', 'x'.repeat(300), 1e308, -1, 2 ** 63, '0000-00-00T00:00:00Z'),
  fc.constant(JSON.parse('{"__proto__": {"polluted": "1"}}')),
);

/** A valid trace with one value, at any depth, replaced. */
const damagedTrace = fc.tuple(validTrace, fc.nat(), hostile).map(([trace, choice, value]) => {
  const copy = overTheWire(trace);
  const places = [copy, copy.versions, copy.spans, ...(copy.spans ?? [])].flatMap((parent) =>
    Object.keys(parent ?? {}).map((key) => [parent, key]),
  );
  const [parent, key] = places[choice % places.length];
  parent[key] = value;
  return copy;
});

describe('decodeTrace', () => {
  it('accepts every valid trace, and keeps its names and content', () => {
    check(validTrace, (sent) => {
      const { run_id, agent, input, versions = {}, spans } = overTheWire(sent);
      const trace = decodeTrace(overTheWire(sent));
      expect([trace.run_id, trace.agent, trace.input, trace.versions]).toEqual([run_id, agent, input, versions]);
      expect(trace.spans?.map(({ output }) => output)).toEqual(spans?.map(({ output }) => output));
    });
  });

  it('gives a reason, or a trace that can be stored and measured, whatever is sent', () => {
    const outcomes = new Set();
    check(fc.oneof(hostile, damagedTrace, damagedTrace), (sent) => {
      const trace = decodeTrace(overTheWire(sent));
      outcomes.add(trace instanceof TraceError);
      if (trace instanceof TraceError) return;
      expect(traceSchema.safeParse(trace).error).toBeUndefined();
      const fingerprint = fingerprintTrace(trace, RECEIVED_AT);
      expect(overTheWire(fingerprint)).toEqual(fingerprint);
      // Postgres refuses a NUL and half of a surrogate pair.
      expect(JSON.stringify(fingerprint)).not.toMatch(/(?<!\\)\\u(0000|d[89a-f])/);
      expect(Math.max(trace.run_id.length, trace.agent.length)).toBeLessThanOrEqual(LIMITS.identifierChars);
    });
    expect([outcomes.size, {}.polluted]).toEqual([2, undefined]);
  });

  it('leaves its own result as it is', () => {
    check(damagedTrace, (sent) => {
      const trace = decodeTrace(sent);
      fc.pre(!(trace instanceof TraceError));
      expect(overTheWire(decodeTrace(overTheWire(trace)))).toEqual(overTheWire(trace));
    });
  });

  it('measures a run alike however its times, case and absent fields are spelt', () => {
    const respell = (item) => ({
      metadata: null,
      ...item,
      type: item.type?.toUpperCase(),
      status: item.status?.toUpperCase() ?? null,
      started_at: item.started_at && new Date(item.started_at).toISOString(),
      ended_at: item.ended_at && `${item.ended_at}000000`,
    });
    const measure = (sent) => fingerprintTrace(decodeTrace(overTheWire(sent)), RECEIVED_AT);
    check(validTrace, (sent) => {
      expect(measure({ ...respell(sent), spans: sent.spans?.map(respell) })).toEqual(measure(sent));
    });
  });
});
