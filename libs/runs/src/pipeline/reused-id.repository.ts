import type { ReusedIds } from '@agentdrift/contracts';
import { Database, deleteBatch, type Transaction } from '@agentdrift/platform';
import { Injectable } from '@nestjs/common';
import { Raw } from 'typeorm';
import { DroppedRun } from './dropped-run.entity.js';
import { ReusedIdCount } from './reused-ids.entity.js';

const A_DAY_AGO = `now() - interval '1 day'`;

/** Counts the runs that were dropped because a different run has their id. It keeps nothing that names a run. */
@Injectable()
export class ReusedIdRepository {
  constructor(private readonly database: Database) {}

  /** Null if the environment has had none for a day. */
  async of(environmentId: number): Promise<ReusedIds | null> {
    const row = await this.database.manager.findOneBy(ReusedIdCount, {
      environment_id: environmentId,
      last_at: Raw((column) => `${column} > ${A_DAY_AGO}`),
    });
    return row ? { runs: row.runs, first_at: row.first_at.toISOString(), last_at: row.last_at.toISOString() } : null;
  }

  /** The counts of the project's agents that have one, by agent. */
  async byAgent(projectId: number): Promise<Map<number, number>> {
    const rows = await this.database.query<{ agent_id: number; runs: number }[]>(
      `SELECT agent_id, sum(reused_ids.runs)::bigint AS runs
       FROM reused_ids JOIN environments ON environments.id = environment_id JOIN agents ON agents.id = agent_id
       WHERE project_id = $1 AND last_at > ${A_DAY_AGO} GROUP BY agent_id`,
      [projectId],
    );
    return new Map(rows.map(({ agent_id, runs }) => [agent_id, runs]));
  }

  /**
   * Counts each digest (32 hex digits) once, however often its run is sent. Gives how many were new, and whether they
   * are the environment's first for a day.
   */
  async add(
    tx: Transaction,
    environmentId: number,
    digests: readonly string[],
  ): Promise<{ added: number; isFirst: boolean }> {
    const [row] = await tx.query<{ added: number; isFirst: boolean }[]>(
      `WITH new AS (
         INSERT INTO dropped_runs (digest) SELECT unnest($2::uuid[]) ORDER BY 1 ON CONFLICT DO NOTHING RETURNING digest),
       counted AS (
         INSERT INTO reused_ids AS old (environment_id, runs, first_at, last_at)
         SELECT id, (SELECT count(*) FROM new), now(), now() FROM environments WHERE id = $1 AND EXISTS (SELECT FROM new)
         ON CONFLICT (environment_id) DO UPDATE SET last_at = now(),
           runs = excluded.runs + CASE WHEN old.last_at > ${A_DAY_AGO} THEN old.runs ELSE 0 END,
           first_at = CASE WHEN old.last_at > ${A_DAY_AGO} THEN old.first_at ELSE now() END
         RETURNING runs)
       SELECT added, runs = added AS "isFirst" FROM counted, (SELECT count(*) AS added FROM new) AS new`,
      [environmentId, digests],
    );
    return row ?? { added: 0, isFirst: false };
  }

  /** Forgets some of the digests that are over a day old, and says whether more may be left. */
  forgetOld(): Promise<boolean> {
    return deleteBatch(this.database, this.database.getMetadata(DroppedRun).tableName, `dropped_at < ${A_DAY_AGO}`, []);
  }
}
