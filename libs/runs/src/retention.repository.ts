import { HOUR_MS, MINUTE_MS } from '@agentdrift/contracts';
import { Database, deleteBatch, ROWS_PER_DELETE } from '@agentdrift/platform';
import { Injectable } from '@nestjs/common';
import { microseconds } from './storage/packed-fingerprint.js';
import { FINE_KEPT_MS, FINE_MS, WIDTHS_MS } from './time-buckets.js';

const BLOCKS_PER_DELETE = 200;
/** No run is filed later than this after its arrival, so the index by start also finds the runs that arrived long ago. */
const START_AFTER_ARRIVAL_MS = HOUR_MS;

/** The SQLSTATE on which a removal is left to the next sweep. */
const LOCK_TIMEOUT = '55P03';

const EXPIRE_RUNS = `
  WITH expired AS (
    DELETE FROM runs WHERE ctid = ANY(ARRAY(
      SELECT ctid FROM runs WHERE environment_id = $1 AND started_us >= $2 AND started_us < $3 AND arrived_at < $4
      ORDER BY started_us LIMIT ${ROWS_PER_DELETE} FOR UPDATE SKIP LOCKED))
    RETURNING started_us),
  counted AS (
    INSERT INTO arrivals (agent_id, environment_id, kind, new_runs)
    SELECT agent_id, id, 'removed', -(SELECT count(*) FROM expired) FROM environments WHERE id = $1 AND EXISTS (SELECT FROM expired))
  SELECT count(*) AS expired, max(started_us) AS reached FROM expired`;

const IS_DEAD = `created_at < $2 AND runs = 0
  AND NOT EXISTS (SELECT FROM summaries WHERE environment_id = environments.id)
  AND NOT EXISTS (SELECT FROM pins WHERE environment_id = environments.id)
  AND NOT EXISTS (SELECT FROM arrivals WHERE agent_id = environments.agent_id AND environment_id = environments.id)`;

/** Deletes what has outlived its retention. A method that gives a boolean does one batch, and says whether more may be left. */
@Injectable()
export class RetentionRepository {
  constructor(private readonly database: Database) {}

  /** Ids rise with time, so only the project's oldest blocks are read. */
  async expireBlocks(projectId: number, before: Date): Promise<boolean> {
    const [, deleted] = await this.database.query<[unknown, number]>(
      `DELETE FROM trace_blocks WHERE created_at < $2 AND id = ANY(ARRAY(
         SELECT id FROM trace_blocks WHERE project_id = $1 ORDER BY id LIMIT ${BLOCKS_PER_DELETE}))`,
      [projectId, before],
    );
    return deleted > 0;
  }

  expireDeadLetters(projectId: number, before: Date): Promise<boolean> {
    return deleteBatch(this.database, 'dead_letters', 'project_id = $1 AND created_at < $2', [projectId, before]);
  }

  expireSessions(projectId: number, before: Date): Promise<boolean> {
    return deleteBatch(this.database, 'replay_sessions', 'project_id = $1 AND created_at < $2', [projectId, before]);
  }

  /** A result repeats its run's text, so it goes with that run's body, however recent the replay. */
  expireReplayResults(projectId: number, before: Date): Promise<boolean> {
    const where = `project_id = $1 AND coalesce(
      (SELECT arrived_at < $2 FROM runs WHERE project_id = $1 AND run_id = replay_results.run_id),
      created_at < now() - interval '1 day')`;
    return deleteBatch(this.database, 'replay_results', where, [projectId, before]);
  }

  /** Those of the environments that have runs old enough to have arrived before the time. */
  async withOldRuns(environmentIds: readonly number[], before: Date): Promise<number[]> {
    const rows = await this.database.query<{ id: number }[]>(
      'SELECT id FROM unnest($1::integer[]) AS id WHERE (SELECT min(started_us) FROM runs WHERE environment_id = id) < $2',
      [environmentIds, microseconds(before.getTime() + START_AFTER_ARRIVAL_MS)],
    );
    return rows.map(({ id }) => id);
  }

  /** Gives a batch function. The runs leave their agent's count, and stay in its summaries. */
  runExpiry(environmentId: number, before: Date): () => Promise<boolean> {
    let fromUs = 0;
    return async () => {
      const toUs = microseconds(before.getTime() + START_AFTER_ARRIVAL_MS);
      const [{ expired, reached }] = await this.database.query<[{ expired: number; reached: number }]>(EXPIRE_RUNS, [
        environmentId,
        fromUs,
        toUs,
        before,
      ]);
      fromUs = reached;
      return expired === ROWS_PER_DELETE;
    };
  }

  expireFineSummaries(environmentIds: readonly number[], now: number): Promise<boolean> {
    const where = `environment_id = ANY($1) AND width_minutes = ${FINE_MS / MINUTE_MS} AND bucket_ms < $2`;
    return deleteBatch(this.database, 'summaries', where, [environmentIds, now - FINE_KEPT_MS]);
  }

  /** Counted from the last time that a run joined them. */
  expireSummaries(environmentIds: readonly number[], before: Date): Promise<boolean> {
    const where = 'environment_id = ANY($1) AND width_minutes = ANY($2) AND bucket_ms < $3 AND written_at < $4';
    const widths = WIDTHS_MS.map((width) => width / MINUTE_MS);
    return deleteBatch(this.database, 'summaries', where, [
      environmentIds,
      widths,
      before.getTime() + START_AFTER_ARRIVAL_MS,
      before,
    ]);
  }

  expireEpisodes(projectId: number, before: Date): Promise<boolean> {
    const where = 'project_id = $1 AND onset_at < $2 AND resolved_at < $2 AND found_at < $2';
    return deleteBatch(this.database, 'episodes', where, [projectId, before]);
  }

  expireVerdicts(environmentIds: readonly number[], before: Date): Promise<boolean> {
    const where = 'agent_id IN (SELECT agent_id FROM environments WHERE id = ANY($1)) AND created_at < $2';
    return deleteBatch(this.database, 'verdicts', where, [environmentIds, before]);
  }

  /** Removes the environments that have no runs, summaries or pin left, and has their agents' statuses worked out again. */
  async removeDeadEnvironments(environmentIds: readonly number[], before: Date): Promise<void> {
    const dead = `environments WHERE id = ANY($1) AND ${IS_DEAD}`;
    if ((await this.database.query<unknown[]>(`SELECT FROM ${dead}`, [environmentIds, before])).length === 0) return;
    const removal = this.database.transaction(async (tx) => {
      // No foreign key guards a run that is being stored just now, so inserts are held off, for a moment at most.
      await tx.query(`SET LOCAL lock_timeout = '250ms'; LOCK arrivals IN SHARE MODE`);
      await tx.query(
        `WITH removed AS (DELETE FROM ${dead} RETURNING agent_id)
         UPDATE agents SET look_wanted_at = now() WHERE id IN (SELECT agent_id FROM removed)`,
        [environmentIds, before],
      );
    });
    await removal.catch((error: { code?: string }) =>
      error.code === LOCK_TIMEOUT ? undefined : Promise.reject(error),
    );
  }

  /** An agent that a person has set up stays, and so does one whose incidents the alerter has yet to end. */
  removeDeadAgents(projectId: number, before: Date): Promise<boolean> {
    const where = `project_id = $1 AND created_at < $2 AND settings::text = '{}'
      AND NOT EXISTS (SELECT FROM environments WHERE agent_id = agents.id)
      AND NOT EXISTS (SELECT FROM incidents WHERE agent_id = agents.id)
      AND NOT EXISTS (SELECT FROM releases WHERE agent_id = agents.id AND expires_at > now())
      AND NOT EXISTS (SELECT FROM agent_configs WHERE agent_id = agents.id)
      AND NOT EXISTS (SELECT FROM replay_settings WHERE agent_id = agents.id)`;
    return deleteBatch(this.database, 'agents', where, [projectId, before]);
  }
}
