import { queryOnce, startLocalPostgres } from '@agentdrift/testbed';
import { Database } from '../../platform/src/database/database.js';
import { RunSegments1798810000000 } from '../../platform/src/database/migrations/1798810000000-run-segments.js';
import { migrateUpTo } from './earlier-schema.js';

let postgres;
beforeAll(async () => {
  postgres = await startLocalPostgres();
});
afterAll(() => postgres.stop());

it('finds the key under which each earlier run was summarised', async () => {
  await migrateUpTo(postgres.address, RunSegments1798810000000);
  const database = await new Database(postgres.address).initialize();
  await database.query(`
    INSERT INTO agents (project_id, name, settings) VALUES (1, 'support', '{"segment_by": "tenant"}');
    INSERT INTO environments (agent_id, name) VALUES (1, 'production');
    INSERT INTO runs (project_id, environment_id, block_id, revision, counted, fingerprint, run_id, started_us)
    SELECT 1, 1, 1, 0, true, '[{},{"plan":"pro","tenant":"acme"}]', name, ms * 1000 + 500
    FROM (VALUES ('before', 1), ('by plan', 2), ('by tenant', 3), ('queued', 4)) AS run (name, ms);
    INSERT INTO arrivals (agent_id, environment_id, kind, run_delta, fingerprints) VALUES (1, 1, 'new', 1, '["queued",4500,[]]');
    INSERT INTO summaries (environment_id, width_minutes, bucket_ms, summary, field, value, runs, first_ms, last_ms) VALUES
      (1, 60, 0, '{}', 'metadata.plan', 'pro', 1, 2, 2),
      (1, 60, 0, '{}', 'metadata.tenant', 'acme', 1, 3, 3),
      (1, 60, 0, '{}', 'metadata.tenant', 'erased', -1, 1, 1)`);
  const runner = database.createQueryRunner();
  await new RunSegments1798810000000().up(runner);
  await runner.release();
  await database.destroy();

  const column = async (sql) => (await queryOnce(postgres.address, sql)).flatMap(Object.values);
  expect(await column('SELECT segment_by FROM runs ORDER BY started_us')).toEqual([null, 'plan', 'tenant', 'tenant']);
  expect(await column('SELECT segment_by FROM arrivals')).toEqual(['tenant']);
  expect(await column('SELECT value FROM summaries ORDER BY 1')).toEqual(['acme', 'pro']);
});
