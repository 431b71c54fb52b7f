import fc from 'fast-check';
import { decodeOtlpJson, decodeOtlpProtobuf, OtlpError } from '../../src/index.js';
import { asProtobuf, chat, exportOf, keyValues, span, START_MS, TRACE_ID } from './exports.js';

const SEEDED = { seed: 7, numRuns: 200 };
const hex = (bytes) =>
  fc.uint8Array({ minLength: bytes, maxLength: bytes, min: 1 }).map((id) => Buffer.from(id).toString('hex'));
const text = fc.string({ unit: 'grapheme' });
const key = fc.oneof(text, fc.constantFrom('__proto__', 'constructor', 'gen_ai.request.model'));
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    text,
    fc.boolean(),
    fc.maxSafeInteger(),
    fc.double({ noNaN: true, noDefaultInfinity: true }).map((number) => number + 0),
    fc.array(tie('value'), { maxLength: 3 }),
    fc.dictionary(key, tie('value'), { maxKeys: 3, noNullPrototype: true }),
  ),
}));
const sentSpan = fc.record({
  traceId: hex(16),
  spanId: hex(8),
  name: text,
  kind: fc.nat(5),
  flags: fc.nat(0x3ff),
  nanos: fc.bigInt(1000n, 2n ** 62n),
  attributes: fc.dictionary(key, value, { maxKeys: 5 }),
  code: fc.nat(2),
});

describe('OTLP decoding', () => {
  it('reads back what was sent, and the same from both encodings', () => {
    fc.assert(
      fc.property(fc.array(sentSpan, { maxLength: 4 }), (sent) => {
        const request = exportOf(
          sent.map(({ nanos, attributes, code, ...plain }) => ({
            ...plain,
            traceState: 'skipped=1',
            startTimeUnixNano: String(nanos),
            attributes: keyValues(attributes),
            events: [{ name: plain.name, timeUnixNano: '5', attributes: keyValues(attributes) }],
            links: [{ traceId: plain.traceId, spanId: plain.spanId }],
            status: { code, message: plain.name },
          })),
        );
        const decoded = decodeOtlpProtobuf(asProtobuf(request));
        expect(decodeOtlpJson(JSON.parse(JSON.stringify(request)))).toEqual(decoded);
        expect(
          decoded.spans.map(({ traceId, start, attributes, failed }) => [traceId, start, attributes, failed]),
        ).toEqual(
          sent.map(({ traceId, nanos, attributes, code }) => [
            traceId,
            Number(nanos / 1000n),
            new Map(Object.entries(attributes)),
            code === 2,
          ]),
        );
      }),
      SEEDED,
    );
  });

  const failureOf = (decode) => {
    try {
      decode();
    } catch (error) {
      return error instanceof OtlpError ? undefined : error;
    }
  };

  it('answers damaged protobuf with a result or a refusal, and nothing else', () => {
    const valid = asProtobuf(exportOf([span({ id: 1, attributes: { ...chat(5, 6), list: [1, { a: 2 }] } })]));
    const damage = fc.array(fc.tuple(fc.nat(valid.length - 1), fc.nat(255)), { maxLength: 4 });
    fc.assert(
      fc.property(damage, fc.nat(valid.length), (changes, length) => {
        const bytes = Buffer.from(valid);
        for (const [at, byte] of changes) bytes[at] = byte;
        expect(failureOf(() => decodeOtlpProtobuf(bytes))).toBeUndefined();
        expect(failureOf(() => decodeOtlpProtobuf(bytes.subarray(0, length)))).toBeUndefined();
      }),
      { ...SEEDED, numRuns: 2000 },
    );
  });

  it('answers any JSON in any field with a result or a refusal', () => {
    const valid = span({ id: 1 });
    fc.assert(
      fc.property(fc.constantFrom(...Object.keys(valid), 'status', 'links'), fc.jsonValue(), (field, junk) => {
        expect(failureOf(() => decodeOtlpJson(exportOf([{ ...valid, [field]: junk }])))).toBeUndefined();
        expect(failureOf(() => decodeOtlpJson({ resourceSpans: junk }))).toBeUndefined();
      }),
      SEEDED,
    );
  });

  it('refuses a request that is cut short', () => {
    expect(() => decodeOtlpProtobuf(asProtobuf(exportOf([span({ id: 1 })])).subarray(0, -3))).toThrow(OtlpError);
  });

  it('refuses a request with too many spans and events', () => {
    const events = Array.from({ length: 200_001 }, () => ({}));
    const request = exportOf([{ ...span({ id: 1 }), events }]);
    expect(() => decodeOtlpJson(request)).toThrow('can hold');
    expect(() => decodeOtlpProtobuf(asProtobuf(request))).toThrow('can hold');
  });

  it('refuses only the bad spans of a request', () => {
    const deep = Array.from({ length: 40 }).reduce((inner) => [inner], 1);
    const request = exportOf([
      span({ id: 1, traceId: '0'.repeat(32) }),
      span({ id: 2, attributes: { deep } }),
      span({ id: 3 }),
    ]);
    const { spans, rejected } = decodeOtlpJson(request);
    expect(spans.map(({ name }) => name)).toEqual(['span 3']);
    expect(rejected).toEqual([expect.stringContaining('traceId'), expect.stringContaining('nested deeper')]);
    expect(decodeOtlpProtobuf(asProtobuf(request))).toEqual({ spans, rejected });
  });

  it('reads the JSON that back ends save', () => {
    const saved = {
      trace_id: Buffer.from(TRACE_ID, 'hex').toString('base64'),
      span_id: 'ABCDEF0123456789',
      kind: 'SPAN_KIND_SERVER',
      status: { code: 'STATUS_CODE_ERROR' },
      start_time_unix_nano: START_MS * 1e6,
      attributes: [{ key: 'n', value: { int_value: 3 } }],
    };
    const { spans } = decodeOtlpJson({ batches: [{ instrumentationLibrarySpans: [{ spans: [saved] }] }] });
    expect(spans).toMatchObject([
      { traceId: TRACE_ID, spanId: 'abcdef0123456789', kind: 2, failed: true, start: START_MS * 1000 },
    ]);
    expect(spans[0]!.attributes.get('n')).toBe(3);
  });
});
