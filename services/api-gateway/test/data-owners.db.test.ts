import { Database } from '@agentdrift/platform';
import { DataOwners } from '@agentdrift/privacy';
import { eventually } from '@agentdrift/testbed';
import { startFeature } from '@agentdrift/testbed/feature';
import { Retention } from '../../../libs/privacy/src/retention.js';
import { ERASURE_STAGES, TEXT_UPGRADE_STAGES } from '../../../libs/privacy/src/stages.js';
import { DataOwnersModule } from '../src/privacy/data-owners.module.js';

let feature, owners;
beforeAll(async () => {
  feature = await startFeature([DataOwnersModule]);
  owners = feature.get(DataOwners).all;
});
afterAll(() => feature.stop());

it('has exactly one owner for every table', async () => {
  const tables = await feature.get(Database).query(`SELECT tablename FROM pg_tables WHERE schemaname = 'public'`);
  expect(owners.flatMap((owner) => owner.tables).sort()).toEqual(tables.map(({ tablename }) => tablename).sort());
});

it.each([
  ['erasureStages', [...new Set(Object.values(ERASURE_STAGES).flat())]],
  ['textUpgradeStages', TEXT_UPGRADE_STAGES],
])('has exactly one owner for each of the %s', (kind, stages) => {
  expect(owners.flatMap((owner) => Object.keys(owner[kind] ?? {})).sort()).toEqual(stages.toSorted());
});

it('keeps the names that a half-done key rotation has stored', () => {
  const names = owners.flatMap((owner) => Object.keys(owner.sealedColumns ?? {}));
  const stored =
    'blocks configs deadLetters hashKeys integrations replaySettings replaySessions replayResults tombstones';
  expect(names).toEqual(expect.arrayContaining(stored.split(' ')));
  expect(names).toEqual([...new Set(names)]);
});

it('removes old empty agents and environments, however many, apart from those that a feature still needs', async () => {
  const database = feature.get(Database);
  await database.query(`
    INSERT INTO agents (project_id, name, created_at)
    SELECT 1, 'idle-' || n, '2000-01-01' FROM generate_series(1, 250) AS n;
    INSERT INTO environments (agent_id, name, created_at) SELECT id, 'production', created_at FROM agents;
    INSERT INTO agents (project_id, name) VALUES (1, 'new');
    UPDATE agents SET settings = '{"monitor": false}' WHERE name = 'idle-1';
    INSERT INTO replay_settings (agent_id, project_id, body) SELECT id, 1, '' FROM agents WHERE name = 'idle-2';
    INSERT INTO pins (environment_id, range_from, range_to, pinned_at, pinned_by, summary)
    SELECT environments.id, now(), now(), now(), 'ada', '{}'
    FROM environments JOIN agents ON agents.id = agent_id WHERE agents.name = 'idle-3'`);

  // The scheduled sweep may be holding some of the rows, which this one passes over.
  await eventually(async () => {
    await feature.get(Retention).expireHistory(async (batch) => {
      while (await batch());
    });
    const agents = await database.query('SELECT name FROM agents ORDER BY name');
    expect(agents.map(({ name }) => name)).toEqual(['idle-1', 'idle-2', 'idle-3', 'new']);
  });
});
