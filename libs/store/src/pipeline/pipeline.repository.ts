import { Injectable } from '@nestjs/common';
import { Database, type Transaction } from '../database.js';

/** Every trace that came through the door before this time is stored. It is infinity where no bus lies between the two. */
export const READ_TO = '(SELECT read_to FROM pipeline)';

export const epochMs = (time: string): string => `(extract(epoch FROM ${time}) * 1000)::float8`;

/** How far the pipeline has read, by time at the door. Times are Unix milliseconds. */
@Injectable()
export class PipelineRepository {
  constructor(private readonly database: Database) {}

  /** For each project, or just one, the time before which all that it sent has been judged and seen by the alerter. */
  async handledTo(projectId?: number, tx: Transaction = this.database.manager): Promise<Map<number, number>> {
    const rows = await tx.query<{ id: number; at: number }[]>(
      `WITH own AS (SELECT id, project_id, verdict_sequence FROM agents WHERE $1::integer IS NULL OR project_id = $1),
       waiting AS (
         SELECT project_id, min(held_until) AS since FROM arrivals JOIN own ON own.id = agent_id GROUP BY project_id
         UNION ALL
         SELECT own.project_id, (
           SELECT created_at FROM verdicts WHERE agent_id = own.id AND sequence > coalesce(heard.sequence, 0)
           ORDER BY sequence LIMIT 1)
         FROM own LEFT JOIN alert_cursors AS heard ON heard.agent_id = own.id
         WHERE verdict_sequence > coalesce(heard.sequence, 0))
       SELECT id, ${epochMs(`least(now(), ${READ_TO}, min(since))`)} AS at
       FROM projects LEFT JOIN waiting ON project_id = id WHERE $1::integer IS NULL OR id = $1 GROUP BY id`,
      [projectId],
    );
    return new Map(rows.map(({ id, at }) => [id, at]));
  }
}
