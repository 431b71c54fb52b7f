import type { AuditEntry, AuditFilter } from '@agentdrift/contracts';
import { Database, deleteInBatches } from '@agentdrift/platform';
import { Injectable } from '@nestjs/common';
import { LessThan, MoreThanOrEqual } from 'typeorm';
import { StoredAuditEntry } from './audit-entry.entity.js';

export type NewAuditEntry = Omit<AuditEntry, 'id' | 'at' | 'project'> & {
  project: { id: number; name: string } | null;
};

export type AuditSelection = Omit<AuditFilter, 'scope'> & {
  /** With none, every entry of the installation. */
  projectId?: number;
};

const view = ({
  id,
  at,
  project,
  actor,
  kind,
  action,
  summary,
  target,
  details,
  confirmed,
}: StoredAuditEntry): AuditEntry => ({
  id,
  at: at.toISOString(),
  project,
  actor,
  kind,
  action,
  summary,
  target,
  details: { ...details },
  confirmed,
});

@Injectable()
export class AuditRepository {
  constructor(private readonly database: Database) {}

  /** Gives the entry's id. */
  async add({ project, ...entry }: NewAuditEntry): Promise<number> {
    const row = { ...entry, project_id: project?.id, project: project?.name };
    const { identifiers } = await this.database.manager.insert(StoredAuditEntry, row);
    return (identifiers[0] as Pick<StoredAuditEntry, 'id'>).id;
  }

  async confirm(id: number, { kind, target, details }: NewAuditEntry): Promise<void> {
    await this.database.manager.update(StoredAuditEntry, id, { confirmed: true, kind, target, details });
  }

  /** For a request that was refused, and so did nothing. */
  async withdraw(id: number): Promise<void> {
    await this.database.manager.delete(StoredAuditEntry, id);
  }

  /** Newest first. */
  async list(
    { projectId, kind, actor, from, to }: AuditSelection,
    limit: number,
    beforeId?: number,
  ): Promise<AuditEntry[]> {
    const query = this.database.manager.createQueryBuilder(StoredAuditEntry, 'entry');
    if (projectId !== undefined) query.andWhere({ project_id: projectId });
    if (kind !== undefined) query.andWhere({ kind });
    if (actor !== undefined) query.andWhere('strpos(lower(entry.actor), lower(:actor)) > 0', { actor });
    if (from !== undefined) query.andWhere({ at: MoreThanOrEqual(new Date(from)) });
    if (to !== undefined) query.andWhere({ at: LessThan(new Date(to)) });
    if (beforeId !== undefined) query.andWhere({ id: LessThan(beforeId) });
    return (await query.orderBy('entry.id', 'DESC').limit(limit).getMany()).map(view);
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
