import type { AuditEntry, AuditFilter } from '@agentdrift/contracts';
import { Database, deleteInBatches } from '@agentdrift/platform';
import { Injectable } from '@nestjs/common';

export type NewAuditEntry = Omit<AuditEntry, 'id' | 'at' | 'project'> & {
  project: { id: number; name: string } | null;
};

export type AuditSelection = Omit<AuditFilter, 'scope'> & {
  /** With none, every entry of the installation. */
  projectId?: number;
};

const asDate = (time: number | undefined): Date | undefined => (time === undefined ? undefined : new Date(time));

@Injectable()
export class AuditRepository {
  constructor(private readonly database: Database) {}

  /** Gives the entry's id. */
  async add({ project, actor, kind, action, summary, target, details, confirmed }: NewAuditEntry): Promise<number> {
    const [{ id }] = await this.database.query<[{ id: number }]>(
      `INSERT INTO audit_entries (project_id, project, actor, kind, action, summary, target, details, confirmed)
       VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) RETURNING id`,
      [project?.id, project?.name, actor, kind, action, summary, target, details, confirmed],
    );
    return id;
  }

  async confirm(id: number, { kind, target, details }: NewAuditEntry): Promise<void> {
    const sql = 'UPDATE audit_entries SET confirmed = true, kind = $2, target = $3, details = $4 WHERE id = $1';
    await this.database.query(sql, [id, kind, target, details]);
  }

  /** For a request that was refused, and so did nothing. */
  async withdraw(id: number): Promise<void> {
    await this.database.query('DELETE FROM audit_entries WHERE id = $1', [id]);
  }

  /** Newest first. */
  async list(
    { projectId, kind, actor, from, to }: AuditSelection,
    limit: number,
    beforeId?: number,
  ): Promise<AuditEntry[]> {
    const rows = await this.database.query<(Omit<AuditEntry, 'at'> & { at: Date })[]>(
      `SELECT id, at, project, actor, kind, action, summary, target, details, confirmed FROM audit_entries
       WHERE ($1::integer IS NULL OR project_id = $1) AND ($2::text IS NULL OR kind = $2)
         AND ($3::text IS NULL OR strpos(lower(actor), lower($3)) > 0)
         AND ($4::timestamptz IS NULL OR at >= $4) AND ($5::timestamptz IS NULL OR at < $5)
         AND ($6::bigint IS NULL OR id < $6)
       ORDER BY id DESC LIMIT $7`,
      [projectId, kind, actor, asDate(from), asDate(to), beforeId, limit],
    );
    return rows.map((row) => ({ ...row, at: row.at.toISOString() }));
  }

  /** Each kind is counted apart, so that no number of reads can push a change out of the log. */
  async trim(oldest: Date, mostPerProjectAndKind: number): Promise<void> {
    await deleteInBatches(this.database, 'audit_entries', 'at < $1', [oldest]);
    const overflows = await this.database.query<{ project_id: number | null; kind: string; id: number }[]>(
      `SELECT project_id, kind, id FROM (
         SELECT project_id, kind, id, row_number() OVER (PARTITION BY project_id, kind ORDER BY id DESC) AS place
         FROM audit_entries) AS ranked
       WHERE place = $1`,
      [mostPerProjectAndKind + 1],
    );
    for (const { project_id, kind, id } of overflows) {
      const where = 'project_id IS NOT DISTINCT FROM $1 AND kind = $2 AND id <= $3';
      await deleteInBatches(this.database, 'audit_entries', where, [project_id, kind, id]);
    }
  }
}
