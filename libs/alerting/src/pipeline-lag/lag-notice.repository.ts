import { Database, type Transaction } from '@agentdrift/platform';
import { Injectable } from '@nestjs/common';
import { LagNotice } from './lag-notice.entity.js';

/** Writers hold the project's alerting lock. */
@Injectable()
export class LagNoticeRepository {
  constructor(private readonly database: Database) {}

  async projectsNotified(): Promise<Set<number>> {
    return new Set((await this.database.manager.find(LagNotice)).map(({ project_id }) => project_id));
  }

  /** Returns false if the project was already marked. */
  async markNotified(tx: Transaction, projectId: number, behindSince: number): Promise<boolean> {
    if (await tx.existsBy(LagNotice, { project_id: projectId })) return false;
    await tx.insert(LagNotice, { project_id: projectId, behind_since: new Date(behindSince) });
    return true;
  }

  /** Returns the time since which the project was behind, if it was marked. */
  async clearNotified(tx: Transaction, projectId: number): Promise<Date | undefined> {
    const notice = await tx.findOneBy(LagNotice, { project_id: projectId });
    await tx.delete(LagNotice, { project_id: projectId });
    return notice?.behind_since;
  }
}
