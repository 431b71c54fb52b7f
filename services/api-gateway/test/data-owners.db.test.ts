import { Database } from '@agentdrift/platform';
import { DataOwners } from '@agentdrift/privacy';
import { startFeature } from '@agentdrift/testbed/feature';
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
