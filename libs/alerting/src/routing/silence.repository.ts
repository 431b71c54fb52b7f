import type { NewSilence, Silence } from '@agentdrift/contracts';
import { Database, type Transaction } from '@agentdrift/platform';
import { Injectable } from '@nestjs/common';
import { LessThan, MoreThan } from 'typeorm';
import { StoredSilence } from './silence.entity.js';

const silenceOf = ({ project_id: _projectId, ...row }: StoredSilence): Silence => ({
  ...row,
  created_at: row.created_at.toISOString(),
  ends_at: row.ends_at.toISOString(),
});

@Injectable()
export class SilenceRepository {
  constructor(private readonly database: Database) {}

  /** The one that ends last comes first. */
  async inForce(projectId: number, now: number, tx: Transaction = this.database.manager): Promise<Silence[]> {
    const where = { project_id: projectId, ends_at: MoreThan(new Date(now)) };
    return (await tx.find(StoredSilence, { where, order: { ends_at: 'DESC' } })).map(silenceOf);
  }

  async create(tx: Transaction, projectId: number, silence: NewSilence, actor: string): Promise<Silence> {
    const row = { ...silence, project_id: projectId, created_by: actor, ends_at: new Date(silence.ends_at) };
    const { identifiers } = await tx.insert(StoredSilence, row);
    return silenceOf(await tx.findOneByOrFail(StoredSilence, identifiers));
  }

  /** Returns whether there was one. */
  async remove(tx: Transaction, projectId: number, id: string): Promise<boolean> {
    return (await tx.delete(StoredSilence, { project_id: projectId, id })).affected === 1;
  }

  async sweep(now: number): Promise<void> {
    await this.database.manager.delete(StoredSilence, { ends_at: LessThan(new Date(now)) });
  }
}
