import { Database, type Transaction } from '@agentdrift/platform';
import { Injectable } from '@nestjs/common';

/** Every trace that came through the door before this time is stored. It is infinity where no bus lies between the two. */
export const READ_TO = '(SELECT read_to FROM pipeline)';

export const epochMs = (time: string): string => `(extract(epoch FROM ${time}) * 1000)::float8`;

/** The door counts as closed once no ingest has said for this long that it can take traces. */
const DOOR_CLOSED = `door_open_at < now() - interval '2 minutes'`;

/** Nothing is known of the agents after this time: what they sent is unread, or could not be sent. */
const KNOWN_TO = `(SELECT least(now(), read_to, CASE WHEN ${DOOR_CLOSED} THEN door_open_at END) FROM pipeline)`;

/** How far the pipeline has read, by time at the door. Times are Unix milliseconds. */
@Injectable()
export class PipelineRepository {
  constructor(private readonly database: Database) {}

  /**
   * `readTo` only goes forward. `movedAt` is the last time that every partition with unread messages was seen to move.
   * Gives the time that stands, which another replica may have taken further.
   */
  async advance(readTo: number, movedAt: number): Promise<number> {
    const [[{ at }]] = await this.database.query<[[{ at: number }]]>(
      `UPDATE pipeline SET moved_at = $2, read_to = greatest(nullif(read_to, 'infinity'), $1)
       RETURNING ${epochMs('read_to')} AS at`,
      [new Date(readTo), new Date(movedAt)],
    );
    return at;
  }

  /** For local mode, where a trace is stored before its sender is answered. */
  async markDirect(): Promise<void> {
    await this.database.query(`UPDATE pipeline SET read_to = 'infinity'`);
  }

  async markDoorOpen(): Promise<void> {
    await this.database.query(
      `UPDATE pipeline SET door_open_at = now(),
         door_reopened_at = CASE WHEN ${DOOR_CLOSED} THEN now() ELSE door_reopened_at END`,
    );
  }

  /** The time up to which the absence of runs is known, and when the door last opened after being closed, or 0. */
  async progress(): Promise<{ knownTo: number; doorReopenedAt: number }> {
    const [progress] = await this.database.query<[{ knownTo: number; doorReopenedAt: number }]>(
      `SELECT ${epochMs(KNOWN_TO)} AS "knownTo", coalesce(${epochMs('door_reopened_at')}, 0) AS "doorReopenedAt" FROM pipeline`,
    );
    return progress;
  }

  /** When the next OTLP trace that waits for spans will be closed; Infinity for none. */
  async nextOtlpClosing(): Promise<number> {
    const sql = `SELECT ${epochMs('min(due_at)')} AS at FROM otlp_traces WHERE due_at IS NOT NULL`;
    return (await this.database.query<[{ at: number | null }]>(sql))[0].at ?? Infinity;
  }

  /** The projects that have been told that the pipeline is behind, and not yet that it has caught up. */
  async projectsNotified(): Promise<Set<number>> {
    const rows = await this.database.query<{ project_id: number }[]>('SELECT project_id FROM pipeline_notices');
    return new Set(rows.map(({ project_id }) => project_id));
  }

  /** Says whether the project had not been told yet. */
  async markNotified(tx: Transaction, projectId: number, behindSince: number): Promise<boolean> {
    const sql = 'INSERT INTO pipeline_notices VALUES ($1, $2) ON CONFLICT DO NOTHING RETURNING project_id';
    return (await tx.query<unknown[]>(sql, [projectId, new Date(behindSince)])).length > 0;
  }

  /** Gives the time since which the project was behind, if it had been told. */
  async clearNotified(tx: Transaction, projectId: number): Promise<Date | undefined> {
    const sql = 'DELETE FROM pipeline_notices WHERE project_id = $1 RETURNING behind_since';
    const [rows] = await tx.query<[{ behind_since: Date }[]]>(sql, [projectId]);
    return rows[0]?.behind_since;
  }

  /** For each project, or just one, the time before which all that it sent has been judged and seen by the alerter. */
  async handledTo(projectId?: number): Promise<Map<number, number>> {
    const rows = await this.database.query<{ id: number; at: number }[]>(
      `WITH own AS (SELECT id, project_id, verdict_sequence FROM agents WHERE $1::integer IS NULL OR project_id = $1),
       waiting AS (
         SELECT project_id, min(held_until) AS since FROM arrivals JOIN own ON own.id = agent_id GROUP BY project_id
         UNION ALL
         SELECT own.project_id, (
           SELECT created_at FROM verdicts WHERE agent_id = own.id AND sequence > coalesce(heard.sequence, 0)
           ORDER BY sequence LIMIT 1)
         FROM own LEFT JOIN alert_cursors AS heard ON heard.agent_id = own.id
         WHERE verdict_sequence > coalesce(heard.sequence, 0))
       SELECT id, ${epochMs(`least(${KNOWN_TO}, min(since))`)} AS at
       FROM projects LEFT JOIN waiting ON project_id = id WHERE $1::integer IS NULL OR id = $1 GROUP BY id`,
      [projectId],
    );
    return new Map(rows.map(({ id, at }) => [id, at]));
  }
}
