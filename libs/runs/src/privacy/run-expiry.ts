import { HOUR_MS } from '@agentdrift/contracts';
import { Database, type Drain, ROWS_PER_DELETE, textArray } from '@agentdrift/platform';
import { Injectable } from '@nestjs/common';
import { microseconds } from '../storage/packed-fingerprint.js';

const BLOCKS_PER_DELETE = 200;
/** No run is filed later than this after its arrival, so the index by start also finds the runs that arrived long ago. */
export const START_AFTER_ARRIVAL_MS = HOUR_MS;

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

/** Deletes the runs and bodies that have outlived their retention. */
@Injectable()
export class RunExpiry {
  constructor(private readonly database: Database) {}

  /** Ids rise with time, so only the project's oldest blocks are read. Says whether more may be left. */
  async expireBlocks(projectId: number, before: Date): Promise<boolean> {
    const [, deleted] = await this.database.query<[unknown, number]>(
      `DELETE FROM trace_blocks WHERE created_at < $2 AND id = ANY(ARRAY(
         SELECT id FROM trace_blocks WHERE project_id = $1 ORDER BY id LIMIT ${BLOCKS_PER_DELETE}))`,
      [projectId, before],
    );
    return deleted > 0;
  }

  /** The runs leave their agents' counts, and stay in their summaries. */
  async expireRuns(projectId: number, before: Date, drain: Drain): Promise<void> {
    const toUs = microseconds(before.getTime() + START_AFTER_ARRIVAL_MS);
    const withOldRuns = await this.database.query<{ id: number }[]>(
      `SELECT environments.id FROM environments JOIN agents ON agents.id = agent_id
       WHERE project_id = $1 AND (SELECT min(started_us) FROM runs WHERE environment_id = environments.id) < $2`,
      [projectId, toUs],
    );
    for (const { id } of withOldRuns) {
      let fromUs = 0;
      await drain(async () => {
        type Rows = [{ expired: number; reached: number }];
        const [{ expired, reached }] = await this.database.query<Rows>(EXPIRE_RUNS, [id, fromUs, toUs, before]);
        fromUs = reached;
        return expired === ROWS_PER_DELETE;
      });
    }
  }

  /** When each of the runs that are still stored arrived, which is what its retention counts from. */
  async arrivalTimes(projectId: number, runIds: readonly string[]): Promise<Map<string, Date>> {
    const rows = await this.database.query<{ run_id: string; arrived_at: Date }[]>(
      'SELECT run_id, arrived_at FROM runs WHERE project_id = $1 AND run_id = ANY($2::text[])',
      [projectId, textArray(runIds)],
    );
    return new Map(rows.map(({ run_id, arrived_at }) => [run_id, arrived_at]));
  }
}
