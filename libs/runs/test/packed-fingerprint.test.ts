import { SPAN_TYPES, STATUSES } from '@agentdrift/contracts';
import { decodeTrace, fingerprintTrace } from '@agentdrift/traces';
import fc from 'fast-check';
import { microseconds, packFingerprint, unpackFingerprints } from '../src/storage/packed-fingerprint.js';

const name = fc.constantFrom('llm', 'search', '0', '1', '__proto__', 'gpt-4o', 'a "quoted" name');
const span = fc.record(
  {
    type: fc.constantFrom(...SPAN_TYPES),
    name,
    model: name,
    status: fc.constantFrom(...STATUSES),
    input_tokens: fc.nat(5000),
    refused: fc.boolean(),
    schema_valid: fc.boolean(),
  },
  { requiredKeys: ['type'] },
);
const trace = fc.record(
  {
    status: fc.constantFrom(...STATUSES),
    conversation_id: name,
    user_id: name,
    metadata: fc.record({ session_id: name, userId: name }, { requiredKeys: [] }),
    versions: fc.record({ model: name }),
    spans: fc.array(span, { maxLength: 12 }),
  },
  { requiredKeys: [] },
);

it('finds the ids in the metadata of a fingerprint that has no fields for them', () => {
  const run = fingerprintTrace({ run_id: 'r', agent: 'a', versions: {}, metadata: { threadId: 't', user_id: 7 } }, 0);
  const packed = packFingerprint({ ...run, conversation_id: undefined, user_id: undefined });
  expect(JSON.parse(packed)).toHaveLength(17);
  expect(unpackFingerprints(`["r",0,${packed}]`, run)).toMatchObject([{ conversation_id: 't', user_id: '7' }]);
});

it('gives back the fingerprint that was packed', () => {
  fc.assert(
    fc.property(trace, (fields) => {
      const sent = { ...fields, run_id: 'r', agent: 'a', started_at: '2026-09-16T09:42:00.123456Z' };
      const run = fingerprintTrace(decodeTrace(sent), Date.now());
      expect(unpackFingerprints(`["r",${microseconds(run.started_at)},${packFingerprint(run)}]`, run)).toEqual([run]);
    }),
    { seed: 1, numRuns: 300 },
  );
});
