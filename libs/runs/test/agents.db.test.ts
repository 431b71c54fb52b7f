import { startFeature } from '@agentdrift/testbed/feature';
import { AgentDirectory, AgentRepository, RunsModule } from '../src/index.js';

let feature;
beforeAll(async () => {
  feature = await startFeature([RunsModule]);
});
afterAll(() => feature.stop());

it('creates an agent once, however many ask at the same time', async () => {
  const found = await Promise.all([1, 2, 3].map(() => feature.get(AgentDirectory).findOrCreate(1, ['support'])));
  const { id } = await feature.get(AgentRepository).find(1, 'support');
  expect(found.map((agents) => agents.get('support').id)).toEqual([id, id, id]);
});
