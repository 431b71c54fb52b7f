import { Database } from '@agentdrift/platform';
import { eventually, queryOnce, startLocalPostgres } from '@agentdrift/testbed';
import { TypedRuns1798850000000 } from '../../platform/src/database/migrations/1798850000000-typed-runs.js';
import { ArrivalRepository } from '../src/storage/arrival.repository.js';
import { PostgresRunStore } from '../src/storage/postgres/postgres-run-store.js';
import { migrateUpTo } from './earlier-schema.js';

const RUNS = 5000;
const environment = { id: 1, agent: 'support', name: 'production' };

// As the previous release wrote them. The second has the spaces that a late score left, and its ids only in its metadata.
const FULL = `[{"prompt":"2","model":"m"},{"plan":"pro"},1,["search",2],0,[0,1,"blocked:pii",1],0.5,4,1,2,0,1,1,808.5,2082,192,0.0004275,40,0,1,null,"talk","ada"]`;
const SPARSE = `[{}, {"threadId": "t"}, null, [], ["a", "b"], [], 0, null, null, null, null, null, null, null, null, null, null]`;

const OWNER = { agent: 'support', environment: 'production' };
const FULL_RUN = {
  ...OWNER,
  run_id: 'run-1',
  started_at: 1.001,
  conversation_id: 'talk',
  user_id: 'ada',
  status: 'error',
  eval_score: 0.5,
  steps: 4,
  llm_calls: 1,
  tool_calls: 2,
  retries: 0,
  errors: 1,
  guardrail_blocks: 1,
  latency_ms: 808.5,
  input_tokens: 2082,
  output_tokens: 192,
  cost_usd: 0.0004275,
  response_chars: 40,
  refused: false,
  safety_flagged: true,
  schema_valid: null,
  tools: [['search', 2]],
  models: ['m'],
  trajectory: ['llm', 'search', 'blocked:pii', 'search'],
  versions: { prompt: '2', model: 'm' },
  metadata: { plan: 'pro' },
};
const SPARSE_RUN = {
  ...Object.fromEntries(Object.keys(FULL_RUN).map((field) => [field, null])),
  ...OWNER,
  run_id: 'run-2',
  started_at: 2.002,
  conversation_id: 't',
  eval_score: 0,
  tools: [],
  models: ['a', 'b'],
  trajectory: [],
  versions: {},
  metadata: { threadId: 't' },
};

/** The gist of each statement with which the previous release queues or takes runs, or saves a watch, and its error. */
const OLD_STATEMENTS = [
  [
    `INSERT INTO arrivals (agent_id, environment_id, kind, new_runs, fingerprints) VALUES (1, 1, 'new', 1, '[]')`,
    '"new_runs"',
  ],
  [
    'DELETE FROM arrivals WHERE id IN (SELECT id FROM (SELECT id, sum(abs(new_runs)) OVER (ORDER BY id) FROM arrivals) AS queued)',
    '"new_runs"',
  ],
  [
    `INSERT INTO watches VALUES (1, 'old') ON CONFLICT (environment_id) DO UPDATE SET state = excluded.state`,
    '"format"',
  ],
];

let postgres, database;
const sql = (text) => queryOnce(postgres.address, text);
const count = async (table) => (await sql(`SELECT count(*)::integer FROM ${table}`))[0].count;

beforeAll(async () => {
  postgres = await startLocalPostgres();
  await migrateUpTo(postgres.address, TypedRuns1798850000000);
  await sql(`
    INSERT INTO agents (project_id, name) VALUES (1, 'support');
    INSERT INTO environments (agent_id, name) VALUES (1, 'production');
    INSERT INTO watches VALUES (1, 'new', 2);
    INSERT INTO runs (project_id, environment_id, block_id, revision, counted, segment_by, stated_us, arrived_at, run_id, started_us, fingerprint)
    SELECT 1, 1, n, 2, n % 2 = 1, 'plan', 7000, '2026-01-01Z', 'run-' || n, n * 1001, CASE n % 2 WHEN 1 THEN '${FULL}' ELSE '${SPARSE}' END
    FROM generate_series(1, ${RUNS}) AS n;
    INSERT INTO arrivals (agent_id, environment_id, kind, run_delta, fingerprints)
    SELECT 1, 1, 'new', 2, '["run-1",1001,${FULL}],["run-2",2002,${SPARSE}]' FROM generate_series(1, 45);
    INSERT INTO arrivals (agent_id, environment_id, kind, run_delta) VALUES (1, 1, 'removed', -3)`);
  database = await new Database(postgres.address).initialize();
});
afterAll(async () => {
  await database.destroy();
  await postgres.stop();
});

/** Migrates until the trigger's condition is met, and there ends the connection, as a kill of the process would. */
async function migrateUntilKilledAt(event, condition) {
  await sql(`
    CREATE FUNCTION hang() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(600); RETURN NULL; END';
    CREATE TRIGGER hang AFTER ${event} FOR EACH ROW WHEN (${condition}) EXECUTE FUNCTION hang()`);
  const outcome = database.migrate().catch((error) => error);
  const kill = `SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE wait_event = 'PgSleep'`;
  await eventually(async () => expect(await sql(kill)).toHaveLength(1));
  expect(await outcome).toHaveProperty('message');
  await sql('DROP FUNCTION hang CASCADE');
}

async function expectPreviousReleaseToFail() {
  for (const [statement, error] of OLD_STATEMENTS) await expect(sql(statement)).rejects.toThrow(error);
}

it('converts every run and queued fingerprint through kills, and never lets the previous release write', async () => {
  await expectPreviousReleaseToFail();
  await migrateUntilKilledAt('UPDATE ON arrivals', 'old.id = 30');
  expect(await count('arrivals WHERE fingerprints IS NOT NULL')).toBe(20);
  await expectPreviousReleaseToFail();

  await migrateUntilKilledAt('INSERT ON typed_runs', `new.run_id = 'run-4000'`);
  const moved = await count('typed_runs');
  expect([moved > 0, moved < 4000, await count('packed_runs')]).toEqual([true, true, RUNS - moved]);
  await expectPreviousReleaseToFail();

  await migrateUntilKilledAt('INSERT ON migrations', 'true');
  await database.migrate();
  await expectPreviousReleaseToFail();

  const store = new PostgresRunStore(database);
  const runs = await store.list({ environments: [environment], order: 'oldest', limit: 2 * RUNS });
  const kept = { revision: 2, environmentId: 1, segmentBy: 'plan', statedStart: 7 };
  expect(runs).toEqual(
    Array.from({ length: RUNS }, (_, at) => {
      const [n, isFull] = [at + 1, at % 2 === 0];
      const fingerprint = { ...(isFull ? FULL_RUN : SPARSE_RUN), run_id: `run-${n}`, started_at: (n * 1001) / 1000 };
      return { ...kept, fingerprint, block_id: n, counted: isFull };
    }),
  );
  expect(await count(`runs WHERE arrived_at = '2026-01-01Z'`)).toBe(RUNS);
  const [queued] = await new ArrivalRepository(database).peek(database.manager, 1, [environment]);
  expect([queued.newRuns, queued.new]).toEqual([87, Array(45).fill([FULL_RUN, SPARSE_RUN]).flat()]);
});
