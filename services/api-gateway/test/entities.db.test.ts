import { Database } from '@agentdrift/platform';
import { startLocalPostgres } from '@agentdrift/testbed';
import '../src/index.js';

let postgres, database;
beforeAll(async () => {
  postgres = await startLocalPostgres();
  database = await new Database(postgres.address).initialize();
  await database.migrate();
});
afterAll(async () => {
  await database.destroy();
  await postgres.stop();
});

// The gateway loads every feature, and with them every entity.
it('has an entity for every table, with the same columns', async () => {
  const stored = await database.query(
    `SELECT table_name || '.' || column_name AS name FROM information_schema.columns
     WHERE table_schema = 'public' AND table_name <> 'migrations'`,
  );
  const declared = database.entityMetadatas.flatMap(({ tableName, columns }) =>
    columns.map(({ databaseName }) => `${tableName}.${databaseName}`),
  );
  expect(new Set(declared)).toEqual(new Set(stored.map(({ name }) => name)));
});
