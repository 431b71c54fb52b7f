import { MINUTE_MS } from '@agentdrift/contracts';
import { startLocalPostgres } from '@agentdrift/testbed';
import { ClockRepository, Database, PipelineRepository, ReusedIdRepository } from '../src/index.js';

const [PROJECT, AGENT, ENVIRONMENT] = [1, 1, 1];

let postgres, database;
beforeAll(async () => {
  postgres = await startLocalPostgres();
  database = await new Database(postgres.address).initialize();
  await database.migrate();
  await database.query(`INSERT INTO agents (project_id, name) VALUES (1, 'support');
    INSERT INTO environments (agent_id, name) VALUES (1, 'production'); INSERT INTO projects (name) VALUES ('other')`);
});
afterAll(async () => {
  await database.destroy();
  await postgres.stop();
});
beforeEach(() => database.query(`TRUNCATE arrivals, verdicts, runs; UPDATE pipeline SET read_to = 'infinity'`));

const ago = (minutes) => new Date(Date.now() - minutes * MINUTE_MS);

it('gives each project the lag of the slowest stage that holds something of its own', async () => {
  const lags = async () =>
    [...(await new PipelineRepository(database).handledTo())]
      .sort(([a], [b]) => a - b)
      .map(([, at]) => Math.abs(Math.round((Date.now() - at) / MINUTE_MS)));
  expect(await lags()).toEqual([0, 0]);
  await database.query('UPDATE pipeline SET read_to = $1', [ago(10)]);
  expect(await lags()).toEqual([10, 10]);
  await database.query(
    `INSERT INTO arrivals (agent_id, environment_id, kind, new_runs, held_until) VALUES (1, 1, 'new', 1, $1)`,
    [ago(20)],
  );
  expect(await lags()).toEqual([20, 10]);
  await database.query(`INSERT INTO verdicts VALUES ($1, 1, $2, '{}')`, [AGENT, ago(30)]);
  await database.query('UPDATE agents SET verdict_sequence = 1');
  expect(await lags()).toEqual([30, 10]);
  await database.query('INSERT INTO alert_cursors VALUES ($1, $2, 1)', [AGENT, PROJECT]);
  expect(await lags()).toEqual([20, 10]);
});

it('counts a dropped run once, and starts afresh after a day with none', async () => {
  const reused = new ReusedIdRepository(database);
  const add = (...digits) => reused.add(database.manager, ENVIRONMENT, digits.map((digit) => digit.repeat(32))); // prettier-ignore
  expect([await add('a', 'b', 'a'), await add('b'), await add('b', 'c')]).toEqual([
    { added: 2, isFirst: true },
    { added: 0, isFirst: false },
    { added: 1, isFirst: false },
  ]);
  expect(await reused.of(ENVIRONMENT)).toMatchObject({ runs: 3 });
  await database.query('UPDATE reused_ids SET last_at = $1', [ago(25 * 60)]);
  expect(await reused.of(ENVIRONMENT)).toBeNull();
  expect(await add('d')).toEqual({ added: 1, isFirst: true });
});

it("keeps a clock's offset through a pause, and forgets it once runs go on without it", async () => {
  const clocks = new ClockRepository(database);
  const offsets = [{ offsetMs: -300 * MINUTE_MS, seenAt: ago(600).getTime() }];
  await clocks.save(new Map([[ENVIRONMENT, { offsets, unexplained: [] }]]));
  await database.query('UPDATE environments SET last_run_at = $1', [ago(600)]);
  expect(await clocks.offsetMs(ENVIRONMENT)).toBe(-300 * MINUTE_MS);
  await database.query('UPDATE environments SET last_run_at = $1', [ago(580)]);
  expect(await clocks.offsetMs(ENVIRONMENT)).toBeNull();
});
