import type { QueryRunner } from 'typeorm';
import { log } from '../../telemetry/log.js';
import { ForwardMigration } from './forward-migration.js';
import { unpack } from './typed-runs/packed-fingerprint.js';

const PAGES_PER_RANGE = 32;
const RUNS_PER_BATCH = 1000;
const ARRIVALS_PER_BATCH = 20;
const LOG_EVERY_MS = 10_000;

const SET_RUNS_ASIDE = `
  ALTER TABLE runs RENAME TO packed_runs;
  ALTER INDEX runs_pkey RENAME TO packed_runs_pkey;
  DROP INDEX runs_in_order, runs_failed;

  CREATE TABLE typed_runs (
    started_us bigint NOT NULL,
    block_id bigint NOT NULL,
    arrived_at timestamptz NOT NULL DEFAULT now(),
    stated_us bigint,
    project_id integer NOT NULL,
    environment_id integer NOT NULL,
    revision integer NOT NULL,
    bytes integer NOT NULL,
    counted boolean NOT NULL,
    run_id text COLLATE "C" NOT NULL,
    segment_by text,
    status text,
    conversation_id text,
    user_id text,
    versions json NOT NULL,
    metadata json NOT NULL,
    tools jsonb NOT NULL,
    details json NOT NULL,
    CONSTRAINT runs_pkey PRIMARY KEY (project_id, run_id)
  )`;

const PUT_RUNS_IN_PLACE = `
  DROP TABLE packed_runs;
  ALTER TABLE typed_runs RENAME TO runs;
  CREATE INDEX runs_in_order ON runs (environment_id, started_us);
  CREATE INDEX runs_failed ON runs (environment_id, started_us) WHERE status <> 'success';
  ANALYZE runs`;

const ADD_ARRIVAL_COLUMNS = `
  ALTER TABLE arrivals RENAME fingerprints TO packed;
  ALTER TABLE arrivals ADD fingerprints json, ADD bytes integer NOT NULL DEFAULT 0;
  ALTER TABLE arrivals ALTER fingerprints SET STORAGE EXTERNAL`;

const TAKE_RUNS = `
  WITH taken AS (
    DELETE FROM packed_runs WHERE ctid = ANY(ARRAY(
      SELECT ctid FROM packed_runs WHERE ctid >= $1::tid AND ctid < $2::tid LIMIT ${RUNS_PER_BATCH}))
    RETURNING *)
  SELECT to_json(taken) AS run FROM taken`;

const byteLength = (value: unknown): number => Buffer.byteLength(JSON.stringify(value));

/**
 * Gives runs typed columns, and queued fingerprints named fields. Each statement or batch commits on its own, and the
 * schema shows which steps are left, so after a kill it goes on where it stopped.
 * No table is named `runs` meanwhile, so nothing can take a part of the runs for the whole.
 */
export class TypedRuns1798850000000 extends ForwardMigration {
  readonly transaction = false;

  async up(runner: QueryRunner): Promise<void> {
    if (await runner.hasColumn('runs', 'fingerprint')) await runner.query(SET_RUNS_ASIDE);
    if (!(await runner.hasColumn('arrivals', 'bytes'))) await runner.query(ADD_ARRIVAL_COLUMNS);
    if (await runner.hasColumn('arrivals', 'packed')) {
      await convertArrivals(runner);
      await runner.query('ALTER TABLE arrivals DROP packed');
    }
    if (await runner.hasTable('packed_runs')) {
      await moveRuns(runner);
      await runner.query(PUT_RUNS_IN_PLACE);
    }
  }
}

async function convertArrivals(runner: QueryRunner): Promise<void> {
  for (let after = [0, 0]; ;) {
    const rows = await runner.manager.query<{ agent_id: number; id: number; packed: string }[]>(
      `SELECT agent_id, id, packed FROM arrivals WHERE (agent_id, id) > ($1, $2) AND packed IS NOT NULL
       ORDER BY agent_id, id LIMIT ${ARRIVALS_PER_BATCH}`,
      after,
    );
    if (rows.length === 0) return;
    await runner.manager.transaction(async (tx) => {
      for (const { agent_id, id, packed } of rows) {
        const runs = (JSON.parse(`[${packed}]`) as [string, number, unknown][]).map(([run_id, startedUs, values]) => {
          const { details, ...columns } = unpack(values);
          return { run_id, started_at: startedUs / 1000, ...columns, ...details };
        });
        await tx.query(
          'UPDATE arrivals SET packed = NULL, fingerprints = $3, bytes = $4 WHERE agent_id = $1 AND id = $2',
          [agent_id, id, JSON.stringify(runs), byteLength(runs)],
        );
        after = [agent_id, id];
      }
    });
  }
}

/** Goes through the old table in its order on disk, which keeps runs that arrived together next to each other. */
async function moveRuns(runner: QueryRunner): Promise<void> {
  const [{ pages }] = await runner.manager.query<[{ pages: number }]>(
    `SELECT pg_relation_size('packed_runs') / current_setting('block_size')::integer AS pages`,
  );
  let loggedAt = Date.now();
  for (let page = 0; page < pages;) {
    if ((await moveBatch(runner, page)) < RUNS_PER_BATCH) page += PAGES_PER_RANGE;
    if (Date.now() - loggedAt < LOG_EVERY_MS) continue;
    loggedAt = Date.now();
    log.info(`converting the stored runs: ${Math.min(100, Math.floor((100 * page) / pages))}%`);
  }
}

/** Moves some of the runs in the range of pages that begins with this one, and gives their number. */
function moveBatch(runner: QueryRunner, page: number): Promise<number> {
  return runner.manager.transaction(async (tx) => {
    const range = [`(${page},0)`, `(${page + PAGES_PER_RANGE},0)`];
    const taken = await tx.query<{ run: { fingerprint: string } }[]>(TAKE_RUNS, range);
    if (taken.length === 0) return 0;
    const rows = taken.map(({ run: { fingerprint, ...kept } }) => {
      const run = unpack(JSON.parse(fingerprint));
      const bytes = [run.versions, run.metadata, run.tools, run.details].reduce<number>(
        (sum, value) => sum + byteLength(value),
        0,
      );
      return { ...kept, ...run, bytes };
    });
    const sql = 'INSERT INTO typed_runs SELECT * FROM json_populate_recordset(NULL::typed_runs, $1)';
    await tx.query(sql, [JSON.stringify(rows)]);
    return rows.length;
  });
}
