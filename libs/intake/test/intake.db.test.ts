import { randomBytes } from 'node:crypto';
import { FINGERPRINTS, OTLP_SPANS, RAW_TRACES } from '@agentdrift/contracts';
import { Bus, log } from '@agentdrift/platform';
import { startFeature } from '@agentdrift/testbed/feature';
import { decodeOtlpJson, decodeTrace, mapSpans } from '@agentdrift/traces';
import { agent, chat, exportOf, span, tool } from '../../traces/test/otlp/exports.js';
import { RetryingPublisher } from '../src/dead-letters/retrying-publisher.js';
import { BatchIntake, DeadLetterRepository, DeadLetters, FingerprintingModule } from '../src/index.js';

const PROJECT = 1;
const OWN = { projectId: PROJECT, includesUnowned: false };

/** Changing any part of it throws. */
function frozen(value) {
  if (typeof value === 'object' && value !== null) Object.values(Object.freeze(value)).forEach(frozen);
  return value;
}
const tracesNamed = (...ids) =>
  frozen(ids.map((run_id) => decodeTrace({ run_id, agent: 'support', spans: [{ type: 'llm', output: 'Yes.' }] })));

let feature, bus, letters, fingerprinted, failureFor;
beforeAll(async () => {
  feature = await startFeature([FingerprintingModule]);
  log.level = 'silent';
  [bus, letters] = [feature.get(Bus), feature.get(DeadLetterRepository)];
  bus.addHandler(RAW_TRACES.name, (batch) => feature.get(BatchIntake).processTraces(batch));
  bus.addHandler(OTLP_SPANS.name, (batch) => feature.get(BatchIntake).processSpans(batch));
  bus.addHandler(FINGERPRINTS.name, async ({ parcels }) => {
    const ids = parcels.flatMap(({ items }) => items.map(({ fingerprint }) => fingerprint.run_id));
    const failure = failureFor(ids);
    if (failure) throw failure;
    fingerprinted.push(...ids);
  });
});
beforeEach(() => ([fingerprinted, failureFor] = [[], () => undefined]));
afterAll(() => feature.stop());

async function expectRetryToDeliver(topic, items, runIds) {
  failureFor = () => Object.assign(new Error('the database is away'), { code: 'ECONNREFUSED' });
  await expect(feature.get(RetryingPublisher).publish(topic, PROJECT, items)).rejects.toThrow('is away');
  failureFor = () => undefined;
  await feature.get(RetryingPublisher).publish(topic, PROJECT, items);
  expect(fingerprinted).toEqual(runIds);
}

it('fingerprints every trace when the same list is published again after an outage', () =>
  expectRetryToDeliver(RAW_TRACES, tracesNamed('a', 'b'), ['a', 'b']));

it('does the same for spans', () => {
  const traceId = randomBytes(16).toString('hex');
  const spans = [
    span({ traceId, id: 1, attributes: agent('support') }),
    span({ traceId, id: 2, parent: 1, attributes: { ...chat(100, 10), 'gen_ai.prompt': 'Write to ann@example.com' } }),
    span({ traceId, id: 3, parent: 1, attributes: tool('refund') }),
  ];
  return expectRetryToDeliver(OTLP_SPANS, frozen(mapSpans(decodeOtlpJson(exportOf(spans))).spans), [traceId]);
});

it('sets aside only the trace that fails, and takes it in when it is sent again', async () => {
  failureFor = (ids) => ids.includes('bad') && new TypeError('a bug');
  await feature.get(RetryingPublisher).publish(RAW_TRACES, PROJECT, tracesNamed('before', 'bad', 'after'));
  expect(fingerprinted).toEqual(['before', 'after']);
  const [{ id }] = (await letters.list(OWN, 10, 0)).dead_letters;
  expect(await feature.get(DeadLetters).resend(OWN, [id])).toEqual({
    resent: 0,
    failed: [{ id, reason: expect.stringContaining('failed 3 times') }],
  });
  failureFor = () => undefined;
  expect(await feature.get(DeadLetters).resend(OWN, [id, id])).toEqual({ resent: 1, failed: [] });
  expect([fingerprinted.at(-1), (await letters.list(OWN, 10, 0)).total]).toEqual(['bad', 0]);
});

it('keeps a long message of no project once and whole, and only for those who may see it', async () => {
  const letter = { projectId: null, origin: 'traces.raw/0/7', sentAt: 1, headers: {}, value: randomBytes(200_000) };
  for (const reason of ['first', 'latest']) await letters.store({ ...letter, reason });
  const everything = { ...OWN, includesUnowned: true };
  const listed = await letters.list(everything, 10, 0);
  expect(listed).toMatchObject({ total: 1, dead_letters: [{ reason: 'latest', bytes: 200_000 }] });
  const [{ id }] = listed.dead_letters;
  expect((await letters.read(everything, id)).value_base64).toBe(letter.value.toString('base64'));
  expect([await letters.read(OWN, id), await letters.remove(OWN, id)]).toEqual([undefined, false]);
  expect([await letters.remove(everything, 'another'), await letters.remove(everything, id)]).toEqual([false, true]);
});
