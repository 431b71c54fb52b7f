import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { bindingOf, Database, Keyring } from '@agentdrift/platform';
import { eventually, queryOnce, startLocalPostgres } from '@agentdrift/testbed';
import { ANSWERS, DUMP, emptyTables, ENCRYPTION_KEY } from './fixtures/stored-data.js';
import { deploy } from './support/deploy.js';
import { SEALED } from './support/sealed-columns.js';
import { supportRuns, untilJudged } from './support/traces.js';

const unzip = (path) => gunzipSync(readFileSync(path)).toString();

/** A p-value's last digits depend on how the distribution's tail is computed. */
const roundingPValues = (json) =>
  JSON.parse(JSON.stringify(json), (key, value) =>
    key === 'p_value' && value ? Number(value.toPrecision(10)) : value,
  );

describe('data that an earlier build stored', () => {
  const { key, answers } = JSON.parse(unzip(ANSWERS));
  let postgres, app;
  const sql = (text) => queryOnce(postgres.address, text);

  beforeAll(async () => {
    postgres = await startLocalPostgres();
    await sql(unzip(DUMP));
  });
  afterAll(async () => {
    await app?.halt('SIGTERM');
    await postgres.stop();
  });

  it('has rows in every table, and is migrated once however many try at the same time', async () => {
    expect(await emptyTables(postgres.address)).toEqual([]);
    await sql('CREATE DATABASE fresh');
    for (const url of [postgres.address, postgres.address.replace('/postgres?', '/fresh?')]) {
      const databases = await Promise.all([1, 2, 3].map(() => new Database(url).initialize()));
      const applied = (await Promise.all(databases.map((database) => database.migrate()))).flat();
      expect([applied, await databases[0].showMigrations()]).toEqual([[...new Set(applied)], false]);
      await Promise.all(databases.map((database) => database.destroy()));
    }
  });

  it('comes to the same schema as a new database', async () => {
    const columns = `SELECT table_name, column_name, udt_name, is_nullable FROM information_schema.columns
      WHERE table_schema = 'public' ORDER BY 1, 2`;
    expect(await sql(columns)).toEqual(await queryOnce(postgres.address.replace('/postgres?', '/fresh?'), columns));
  });

  it.each(Object.values(SEALED).filter((sealed) => sealed !== SEALED.hashKeys))(
    'opens every encrypted value of $table',
    async (sealed) => {
      const { table, column, project } = sealed;
      const rows = await sql(
        `SELECT ${project} AS project, ${column} AS value FROM ${table} WHERE ${column} IS NOT NULL`,
      );
      const keyring = new Keyring([ENCRYPTION_KEY]);
      for (const row of rows) expect(await keyring.open(bindingOf(sealed, row.project), row.value)).not.toHaveLength(0);
      expect(rows).not.toHaveLength(0);
    },
  );

  it('gives the answers that it gave then, to a key from then', async () => {
    app = await deploy({ DATABASE_URL: postgres.address, AGENTDRIFT_ENCRYPTION_KEYS: ENCRYPTION_KEY });
    for (const [path, answer] of Object.entries(answers)) {
      const { body } = await app.api('GET', path, undefined, { authorization: `Bearer ${key}` });
      expect({ path, body: roundingPValues(body) }).toMatchObject({ path, body: roundingPValues(answer) });
    }
  });

  it('finishes the work that was under way', async () => {
    await untilJudged(app, 'waiting', 6);
    await eventually(async () => {
      expect(await sql('SELECT FROM outbox UNION ALL SELECT FROM erasure_targets')).toEqual([]);
      expect((await app.api('GET', '/runs/unannounced-0')).status).toBe(404);
    });
  });

  it('reads the body of every run', async () => {
    const response = await fetch(`${app.url}/api/v1/export`, { headers: { authorization: `Bearer ${key}` } });
    const exported = (await response.text()).trim().split('\n');
    const [{ count }] = await sql('SELECT count(*)::integer FROM runs');
    expect(exported.filter((line) => JSON.parse(line).spans.length > 0)).toHaveLength(count);
  });

  it('goes on from the stored watch', async () => {
    await app.send(supportRuns('drifting', 260, 5, { startMs: Date.now() - 300_000, loops: 3 }));
    expect(await untilJudged(app, 'drifting', 265)).toMatchObject({ status: 'drift' });
    expect(app.logs).not.toContain('"level":"error"');
  });
});
