import type { Fingerprint, ReceivedRun } from '@agentdrift/contracts';
import { Database, numberArray, textArray } from '@agentdrift/platform';
import { Injectable } from '@nestjs/common';
import { doorSlot, ROW_BYTES } from './arrival.repository.js';
import {
  microseconds,
  packFingerprint,
  POSITION,
  type RunJson,
  runJsonSql,
  unpackFingerprint,
} from './packed-fingerprint.js';

export interface NewRun extends ReceivedRun {
  environmentId: number;
  received_at: number;
  /** It is judged once the pipeline has read up to this time at the door, in Unix milliseconds. */
  heldUntil: number;
}

/** A stored run, with the start that it states in place of the one that it is filed at. */
export interface StatedRun {
  fingerprint: Fingerprint;
  revision: number;
}

const SENT = `sent AS (
  SELECT run_id COLLATE "C" AS run_id, fingerprint, started_us::bigint, block_id::bigint, environment_id::integer,
    revision::integer, counted = 1 AS counted, nullif(stated_us, started_us)::bigint AS stated_us,
    to_timestamp(received_ms / 1000) AS received_at, to_timestamp(held_ms / 1000) AS held_until
  FROM unnest($2::text[], $3::text[], $4::float8[], $5::float8[], $6::float8[], $7::float8[], $8::float8[],
      $9::float8[], $10::float8[], $11::float8[])
    AS sent (run_id, fingerprint, started_us, block_id, environment_id, revision, counted, stated_us, received_ms, held_ms))`;

/** The row that a change goes in, if they are too large for one. Earlier runs go in earlier rows. */
const PART = `(sum(octet_length(run_id) + octet_length(fingerprint)) OVER (ORDER BY received_at, started_us, run_id)) / ${ROW_BYTES}`;

/** Queues changes that have the columns `received_at` and `held_until`. */
const queue = (changes: string): string => `
  INSERT INTO arrivals (agent_id, environment_id, kind, segment_by, new_runs, fingerprints, received_at, held_until)
  SELECT (SELECT agent_id FROM environments WHERE id = environment_id), environment_id, kind, segment_by, sum(new_runs),
    string_agg(${runJsonSql('changes')}, ',') FILTER (WHERE counted), max(received_at), max(held_until)
  FROM (SELECT *, ${PART} AS part FROM (${changes}) AS whole) AS changes
  GROUP BY part, environment_id, kind, segment_by, ${doorSlot('received_at')} ORDER BY part`;

/** Queues changes that are made now, not brought by the bus. */
export const recordArrivals = (changes: string): string =>
  queue(`SELECT *, now() AS received_at, now() AS held_until FROM (${changes}) AS made`);

/** A run keeps the `segment_by` that its agent had when it was first stored, so it leaves the summaries that it joined. */
export const RUN_COLUMNS = 'run_id, started_us, fingerprint, environment_id, counted, segment_by';

const SEGMENTED = `segmented AS MATERIALIZED (
  SELECT environments.id AS environment_id, settings ->> 'segment_by' AS segment_by
  FROM environments JOIN agents ON agents.id = agent_id
  WHERE environments.id = ANY(ARRAY(SELECT DISTINCT unnest($6::float8[])::integer)))`;

// Both statements take their rows in the order of run_id, so that overlapping batches cannot deadlock.
const INSERT_NEW = `
  WITH ${SENT}, ${SEGMENTED}, first AS MATERIALIZED (
    SELECT DISTINCT ON (run_id) * FROM sent LEFT JOIN segmented USING (environment_id)
    ORDER BY run_id, revision DESC, received_at),
  inserted AS (
    INSERT INTO runs (project_id, block_id, revision, stated_us, ${RUN_COLUMNS})
    SELECT $1, block_id, revision, stated_us, ${RUN_COLUMNS} FROM first
    ON CONFLICT DO NOTHING RETURNING run_id),
  queued AS (${queue(`SELECT *, 'new' AS kind, 1 AS new_runs FROM first WHERE run_id IN (SELECT run_id FROM inserted)`)})
  SELECT count(*) AS inserted FROM inserted`;

const REPLACE_OLDER = `
  WITH ${SENT}, latest AS (SELECT DISTINCT ON (run_id) * FROM sent ORDER BY run_id, revision DESC),
  older AS (
    SELECT runs.*, received_at, held_until FROM runs JOIN latest USING (run_id)
    WHERE project_id = $1 AND runs.revision < latest.revision ORDER BY run_id FOR UPDATE OF runs),
  replaced AS (
    UPDATE runs SET (started_us, stated_us, block_id, environment_id, revision, counted, fingerprint) =
      (latest.started_us, latest.stated_us, latest.block_id, latest.environment_id, latest.revision, latest.counted,
        latest.fingerprint)
    FROM latest JOIN older USING (run_id) WHERE runs.project_id = $1 AND runs.run_id = latest.run_id
    RETURNING latest.*, older.segment_by, older.counted AND older.environment_id = latest.environment_id AS was_counted)
  ${queue(`
    SELECT ${RUN_COLUMNS}, received_at, held_until, 'removed' AS kind, -1 AS new_runs FROM older UNION ALL
    SELECT ${RUN_COLUMNS}, received_at, held_until, CASE WHEN was_counted THEN 'revised' ELSE 'new' END, 1 FROM replaced`)}`;

const APPLY_LATE_SCORES = `
  WITH older AS (
    SELECT runs.*, score FROM late_scores JOIN runs USING (project_id, run_id)
    WHERE project_id = $1 AND run_id = ANY($2::text[]) AND fingerprint::jsonb -> ${POSITION.eval_score} <> to_jsonb(score)
    ORDER BY run_id FOR UPDATE),
  scored AS (
    UPDATE runs SET fingerprint = jsonb_set(older.fingerprint::jsonb, '{${POSITION.eval_score}}', to_jsonb(score))::text
    FROM older WHERE runs.project_id = $1 AND runs.run_id = older.run_id RETURNING runs.*)
  ${recordArrivals(`
    SELECT ${RUN_COLUMNS}, 'removed' AS kind, -1 AS new_runs FROM older UNION ALL
    SELECT ${RUN_COLUMNS}, 'revised', 1 FROM scored`)}`;

@Injectable()
export class RunRepository {
  constructor(private readonly database: Database) {}

  /**
   * Stores each run once, and replaces it only with a higher revision. The statement that changes a run also records
   * it as an arrival, from which summaries are kept; so repeating any part of this call changes no count. Gives the
   * number of runs whose ids were new.
   */
  async record(projectId: number, runs: readonly NewRun[]): Promise<number> {
    const [count] = await this.execute<{ inserted: number }>(INSERT_NEW, projectId, runs);
    await this.execute(
      REPLACE_OLDER,
      projectId,
      runs.filter(({ revision }) => revision !== 0),
    );
    // Most projects have none, and asking that costs a fraction of looking for each run's.
    const scores = await this.database.query<unknown[]>('SELECT FROM late_scores WHERE project_id = $1 LIMIT 1', [
      projectId,
    ]);
    if (scores.length > 0) {
      await this.applyLateScores(
        projectId,
        runs.map(({ fingerprint }) => fingerprint.run_id),
      );
    }
    return count?.inserted ?? 0;
  }

  /** By id. */
  async asStated(projectId: number, runIds: readonly string[]): Promise<Map<string, StatedRun>> {
    const rows = await this.database.query<{ run: RunJson; revision: number; agent: string; environment: string }[]>(
      `SELECT ${runJsonSql('stated')}::json AS run, revision, agents.name AS agent, environments.name AS environment
       FROM (SELECT run_id, coalesce(stated_us, started_us) AS started_us, fingerprint, revision, environment_id FROM runs
             WHERE project_id = $1 AND run_id = ANY($2::text[])) AS stated
       JOIN environments ON environments.id = environment_id JOIN agents ON agents.id = agent_id`,
      [projectId, textArray(runIds)],
    );
    return new Map(
      rows.map((row) => [row.run[0], { fingerprint: unpackFingerprint(row.run, row), revision: row.revision }]),
    );
  }

  /** Gives each of these runs the score that was sent apart from it, if there is one. Its revision stays the same. */
  async applyLateScores(projectId: number, runIds: readonly string[]): Promise<void> {
    await this.database.query(APPLY_LATE_SCORES, [projectId, textArray(runIds)]);
  }

  private async execute<Row>(sql: string, projectId: number, runs: readonly NewRun[]): Promise<Row[]> {
    if (runs.length === 0) return [];
    return this.database.query(sql, [
      projectId,
      textArray(runs.map((run) => run.fingerprint.run_id)),
      textArray(runs.map((run) => packFingerprint(run.fingerprint))),
      numberArray(runs.map((run) => microseconds(run.fingerprint.started_at))),
      numberArray(runs.map((run) => run.block_id)),
      numberArray(runs.map((run) => run.environmentId)),
      numberArray(runs.map((run) => run.revision)),
      numberArray(runs.map((run) => Number(run.counted))),
      numberArray(runs.map((run) => microseconds(run.stated_start ?? run.fingerprint.started_at))),
      numberArray(runs.map((run) => run.received_at)),
      numberArray(runs.map((run) => run.heldUntil)),
    ]);
  }
}
