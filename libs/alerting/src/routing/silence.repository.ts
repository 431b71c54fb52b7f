import type { NewSilence, Silence } from '@agentdrift/contracts';
import { Database, type Transaction } from '@agentdrift/platform';
import { Injectable } from '@nestjs/common';

type Row = Omit<Silence, 'created_at' | 'ends_at'> & { created_at: Date; ends_at: Date };

const COLUMNS = 'id, agent, environment, comment, created_by, created_at, ends_at';

const silenceOf = (row: Row): Silence => ({
  ...row,
  created_at: row.created_at.toISOString(),
  ends_at: row.ends_at.toISOString(),
});

@Injectable()
export class SilenceRepository {
  constructor(private readonly database: Database) {}

  /** The one that ends last comes first. */
  async inForce(projectId: number, now: number, tx: Transaction = this.database.manager): Promise<Silence[]> {
    const sql = `SELECT ${COLUMNS} FROM silences WHERE project_id = $1 AND ends_at > $2 ORDER BY ends_at DESC`;
    return (await tx.query<Row[]>(sql, [projectId, new Date(now)])).map(silenceOf);
  }

  async create(tx: Transaction, projectId: number, silence: NewSilence, actor: string): Promise<Silence> {
    const [row] = await tx.query<[Row]>(
      `INSERT INTO silences (project_id, agent, environment, comment, created_by, ends_at)
       VALUES ($1, $2, $3, $4, $5, $6) RETURNING ${COLUMNS}`,
      [projectId, silence.agent, silence.environment, silence.comment, actor, new Date(silence.ends_at)],
    );
    return silenceOf(row);
  }

  /** Gives whether there was one. */
  async remove(tx: Transaction, projectId: number, id: string): Promise<boolean> {
    const sql = 'DELETE FROM silences WHERE project_id = $1 AND id = $2';
    return (await tx.query<[unknown, number]>(sql, [projectId, id]))[1] > 0;
  }

  async sweep(now: number): Promise<void> {
    await this.database.query('DELETE FROM silences WHERE ends_at < $1', [new Date(now)]);
  }
}
