import { bindingOf, Config, Database, Keyring, sealedColumn } from '@agentdrift/platform';
import { eventually } from '@agentdrift/testbed';
import { startFeature } from '@agentdrift/testbed/feature';
import { Module } from '@nestjs/common';
import {
  type DataOwner,
  ErasureRepository,
  KeyRotation,
  OwnsData,
  PrivacyRepository,
  PrivacyWorkModule,
} from '../src/index.js';
import { ERASURE_STAGES } from '../src/stages.js';

const NOTES = sealedColumn({ table: 'notes', purpose: 'note' });
const batches = [];

/** A feature whose every stage takes two batches. */
@OwnsData()
class Notes implements DataOwner {
  tables = ['notes'];
  sealedColumns = { notes: NOTES };
  erasureStages = Object.fromEntries(
    ERASURE_STAGES.user
      .filter((stage) => stage !== 'targets')
      .map((stage) => [
        stage,
        async (_erasure, after) => {
          batches.push([stage, after]);
          return after === null ? 'half' : undefined;
        },
      ]),
  );
}

@Module({ imports: [PrivacyWorkModule], providers: [Notes] })
class NotesModule {}

let feature, database;
beforeAll(async () => {
  feature = await startFeature([NotesModule]);
  database = feature.get(Database);
  await database.query('CREATE TABLE notes (id integer PRIMARY KEY, project_id integer, body bytea)');
});
afterAll(() => feature.stop());

it('takes up an erasure at its stored stage and cursor, and asks for the other stages in order', async () => {
  const erasures = feature.get(ErasureRepository);
  const { id, ...created } = await erasures.create(1, { kind: 'user', user_id: 'u-7' }, 'ada');
  expect(created).toMatchObject({ status: 'running', subject: '[withheld]', runs: 0, finished_at: null });
  await database.query(`UPDATE erasures SET stage = 'summaries', cursor = '"stored"', resume_at = now()`);
  await eventually(async () => expect((await erasures.find(1, id)).status).toBe('done'));
  expect(batches).toEqual([
    ['summaries', 'stored'],
    ['mentions', null],
    ['mentions', 'half'],
    ['notices', null],
    ['notices', 'half'],
  ]);
  const { tombstones } = await feature.get(PrivacyRepository).of(1);
  expect(tombstones.covers({ run_id: 'r', agent: 'a', user_id: 'u-7' }, 0)).toBe(true);
  expect(await erasures.find(2, id)).toBeUndefined();
});

it("re-encrypts a feature's column, without applying a stored cursor that may be another column's", async () => {
  const [keyring, binding, newKey] = [feature.get(Keyring), bindingOf(NOTES, 1), 'n'.repeat(32)];
  for (const id of [1, 2, 3])
    await database.query('INSERT INTO notes VALUES ($1, 1, $2)', [id, await keyring.seal(binding, `note ${id}`)]);
  keyring.use([newKey, ...feature.get(Config).settings.AGENTDRIFT_ENCRYPTION_KEYS]);
  const halfDone = {
    startedAt: 0,
    finishedColumns: ['hashKeys', 'tombstones'],
    after: [2],
    resealed: 5,
    unreadable: 0,
  };
  await database.query(
    'INSERT INTO encryption_keys (id, resealing) VALUES ($1, $2) ON CONFLICT (id) DO UPDATE SET resealing = $2',
    [keyring.activeId, halfDone],
  );

  expect(await feature.get(KeyRotation).reseal()).toMatchObject({ done: true, resealed: 8, unreadable: 0 });
  const rows = await database.query('SELECT body FROM notes ORDER BY id');
  const opened = await Promise.all(rows.map(({ body }) => new Keyring([newKey]).open(binding, body)));
  expect(opened.map(String)).toEqual(['note 1', 'note 2', 'note 3']);
});
