import { Database, type Transaction } from '@agentdrift/platform';
import { Injectable } from '@nestjs/common';
import { LessThanOrEqual, MoreThan } from 'typeorm';
import { Release } from './release.entity.js';

@Injectable()
export class ReleaseRepository {
  constructor(private readonly database: Database) {}

  /** Those that have not expired, newest first. */
  current(agentId: number, tx: Transaction = this.database.manager): Promise<Release[]> {
    return tx.find(Release, {
      where: { agent_id: agentId, expires_at: MoreThan(new Date()) },
      order: { announced_at: 'DESC' },
    });
  }

  async save(tx: Transaction, release: Release): Promise<void> {
    await tx.delete(Release, { agent_id: release.agent_id, expires_at: LessThanOrEqual(new Date()) });
    await tx.upsert(Release, release, ['agent_id', 'field', 'value']);
  }
}
