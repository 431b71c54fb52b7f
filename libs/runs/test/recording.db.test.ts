import { Database } from '@agentdrift/platform';
import { startFeature } from '@agentdrift/testbed/feature';
import {
  ArrivalRepository,
  LateScoreRepository,
  PipelineRepository,
  RunReader,
  RunRepository,
  RunsModule,
} from '../src/index.js';
import { newEnvironments, PROJECT, sampleRun, START } from './sample-runs.js';

let feature, environment;
beforeAll(async () => {
  feature = await startFeature([RunsModule]);
  await feature.get(PipelineRepository).markDirect();
});
afterAll(() => feature.stop());
beforeEach(async () => {
  [environment] = await newEnvironments(feature);
});

const sent = (runId, fields = {}, rest = {}) => ({
  ...sampleRun(environment, runId, fields),
  received_at: START,
  heldUntil: START,
  ...rest,
});
const record = (...runs) => feature.get(RunRepository).record(PROJECT, runs);
const stored = async (runId) => (await feature.get(RunReader).find(PROJECT, runId)).fingerprint;
const sql = (text, parameters) => feature.get(Database).query(text, parameters);
const take = async () =>
  (await feature.get(ArrivalRepository).take(feature.get(Database).manager, environment.agentId, [environment]))
    .arrivals[0];

it('counts a run once, however often and however concurrently it is recorded', async () => {
  const runs = [
    sent('once'),
    sent('once', { steps: 9 }, { received_at: START + 1 }),
    sent('uncounted', {}, { counted: false }),
  ];
  const inserted = await Promise.all([1, 2, 3].map(() => record(...runs)));
  expect(inserted.sort((a, b) => a - b)).toEqual([0, 0, 2]);
  expect(await take()).toMatchObject({ newRuns: 2, new: [runs[0].fingerprint], receivedAt: [START], removed: [] });
});

it('stores no run whose change could not be queued', async () => {
  await sql('ALTER TABLE arrivals RENAME TO away');
  await expect(record(sent('retried'))).rejects.toThrow('arrivals');
  await sql('ALTER TABLE away RENAME TO arrivals');
  expect(await record(sent('retried'))).toBe(1);
});

it('replaces a run only with a higher revision, under the segment key that it was first stored with', async () => {
  const setKey = (key) =>
    sql('UPDATE agents SET settings = $1 WHERE id = $2', [{ segment_by: key }, environment.agentId]);
  await setKey('plan');
  await record(sent('revised', { steps: 1 }), sent('completed', {}, { counted: false }));
  await take();
  await setKey('tenant');
  for (const revision of [2, 2, 1])
    await record(...['revised', 'completed'].map((id) => sent(id, { steps: 10 * revision }, { revision })));
  const arrivals = await take();
  expect(arrivals).toMatchObject({
    newRuns: 0,
    removed: [{ run_id: 'revised', steps: 1 }],
    revised: [{ run_id: 'revised', steps: 20 }],
    new: [{ run_id: 'completed', steps: 20 }],
  });
  expect([...arrivals.segmentBy.values()]).toEqual(['plan', 'plan', 'plan']);
});

it('gives a run its late score, whichever of the two comes first', async () => {
  await record(sent('run first'));
  const scores = ['run first', 'score first'].map((run_id) => ({ run_id, score: 0 }));
  await feature.get(LateScoreRepository).attach(PROJECT, scores);
  await record(sent('score first'), sent('run first'));
  expect([await stored('run first'), await stored('score first')]).toMatchObject([
    { eval_score: 0 },
    { eval_score: 0 },
  ]);
  expect(await take()).toMatchObject({
    newRuns: 2,
    removed: [{ eval_score: null }, { eval_score: null }],
    revised: [{ eval_score: 0 }, { eval_score: 0 }],
  });
});

it('reads a message from an earlier release the same from the store and from the queue', async () => {
  const run = sent('earlier', { metadata: { threadId: 't', user_id: '7' }, started_at: START + 0.0012 });
  for (const field of ['conversation_id', 'user_id', 'response_chars']) delete run.fingerprint[field];
  await record(run);
  expect(await stored('earlier')).toMatchObject({ conversation_id: 't', user_id: '7', response_chars: null });
  expect((await take()).new).toEqual([await stored('earlier')]);
});

it('remembers the start that a sender gave', async () => {
  await record(sent('moved', {}, { stated_start: START - 5 }), sent('undated', {}, { stated_start: null }));
  const stated = await feature.get(RunRepository).asStated(PROJECT, ['moved', 'undated']);
  expect(['moved', 'undated'].map((id) => stated.get(id).fingerprint.started_at)).toEqual([START - 5, START]);
});
