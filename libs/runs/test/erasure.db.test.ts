import { HOUR_MS } from '@agentdrift/contracts';
import { Database } from '@agentdrift/platform';
import { ErasureRepository, PrivacyRepository } from '@agentdrift/privacy';
import { startFeature } from '@agentdrift/testbed/feature';
import {
  AgentRepository,
  ArrivalRepository,
  BlockRepository,
  PipelineRepository,
  RunExpiry,
  RunReader,
  RunRepository,
  RunsPrivacyModule,
} from '../src/index.js';
import { RunsData } from '../src/privacy/runs-data.js';
import { BlobStore } from '../src/storage/blob-store.js';
import { idsOf, newEnvironments, PROJECT, sampleRun, START } from './sample-runs.js';

let feature, environment, other;
beforeAll(async () => {
  feature = await startFeature([RunsPrivacyModule]);
  await feature.get(PipelineRepository).markDirect();
});
afterAll(() => feature.stop());
beforeEach(async () => {
  [environment, other] = await newEnvironments(feature, ['production', 'staging']);
});

const record = (...runs) =>
  feature.get(RunRepository).record(
    PROJECT,
    runs.map((run) => ({ ...run, received_at: START, heldUntil: START })),
  );
const storedIds = async (environments = [environment, other]) =>
  idsOf(await feature.get(RunReader).list({ environments, order: 'oldest', limit: 10 }));
const take = async () =>
  (await feature.get(ArrivalRepository).take(feature.get(Database).manager, environment.agentId, [environment]))
    .arrivals[0];

async function erase(subject, stages) {
  const { id } = await feature.get(ErasureRepository).create(PROJECT, subject, 'test');
  const erasure = { id, projectId: PROJECT, subject, hash: (await feature.get(PrivacyRepository).of(PROJECT)).hash };
  for (const stage of stages) {
    let cursor = null;
    while (cursor !== undefined) cursor = await feature.get(RunsData).erasureStages[stage](erasure, cursor);
  }
  return erasure;
}

it("erases a user's runs and bodies, and takes only what came as spans for an OTLP trace", async () => {
  const [asSpans, asTrace] = ['a', 'b'].map((digit) => digit.repeat(32));
  const trace = (run_id, user_id, rest) => ({ run_id, agent: environment.agent, versions: {}, user_id, ...rest });
  const blocks = feature.get(BlockRepository);
  const lookalike = trace(asTrace, 'ada', { metadata: { mapped_spans: [] } });
  const [shared] = await blocks.store(PROJECT, [lookalike, trace('kept', 'adam')]);
  await blocks.storeSpans(PROJECT, new Map([[asSpans, { spans: [], run: trace(asSpans, 'ada') }]]));
  await record(
    sampleRun(environment, asTrace),
    sampleRun(environment, 'bodiless', { user_id: 'ada', versions: { model: 'rare' } }),
    sampleRun(environment, 'kept', { user_id: 'adam' }),
  );
  await take();

  const erasure = await erase({ kind: 'user', user_id: 'ada' }, ['search blocks', 'search runs', 'blocks', 'runs']);
  expect(await storedIds()).toEqual(['kept']);
  expect(await feature.get(BlobStore).list(PROJECT, 0, 10)).toMatchObject([{ runIds: ['kept'] }]);
  expect(await blocks.read(PROJECT, shared, 'kept')).toEqual(trace('kept', 'adam'));
  expect(await take()).toMatchObject({ newRuns: -2, removed: [{ run_id: asTrace }, { run_id: 'bodiless' }] });
  const erasures = feature.get(ErasureRepository);
  expect(await erasures.targets(erasure, 'traces', null)).toEqual([asSpans]);
  const label = { source: 'versions', field: 'model', value: 'rare' };
  expect(await erasures.labelsAmong(erasure, [label])).toEqual([label]);
});

it('erases an agent with the runs of all its environments, and no other', async () => {
  const [neighbour] = await newEnvironments(feature);
  await record(sampleRun(environment, 'first'), sampleRun(other, 'second'), sampleRun(neighbour, 'third'));
  const { id } = await erase({ kind: 'agent', agent: environment.agent }, ['agents']);
  expect(await storedIds([environment, other, neighbour])).toEqual(['third']);
  expect(await feature.get(AgentRepository).find(PROJECT, environment.agent)).toBeNull();
  expect(await feature.get(ErasureRepository).find(PROJECT, id)).toMatchObject({ runs: 2 });
});

it('expires runs by their arrival, from the count but not from the summaries', async () => {
  await record(sampleRun(environment, 'old'));
  await take();
  const expire = (hours) =>
    feature.get(RunExpiry).expireRuns(PROJECT, new Date(Date.now() + hours * HOUR_MS), async (batch) => {
      while (await batch());
    });
  await expire(-1);
  expect(await storedIds()).toEqual(['old']);
  await expire(1);
  expect([await storedIds(), await take()]).toMatchObject([[], { newRuns: -1, removed: [] }]);
});
