import { withTextHashed } from '@agentdrift/contracts';
import { Database, ROWS_PER_DELETE } from '@agentdrift/platform';
import { type Cursor, PrivacyRepository } from '@agentdrift/privacy';
import { Injectable } from '@nestjs/common';
import { RunStore } from '../storage/run-store.js';

/** Hashes the free text in the metadata of runs that were stored before it was hashed on arrival. */
@Injectable()
export class RunTextUpgrade {
  constructor(
    private readonly database: Database,
    private readonly store: RunStore,
    private readonly privacy: PrivacyRepository,
  ) {}

  async hashRuns(projectId: number, after: Cursor): Promise<Cursor | undefined> {
    const { hash } = await this.privacy.of(projectId);
    const { runIds, lastId } = await this.store.scan(projectId, {
      afterId: String(after ?? ''),
      limit: ROWS_PER_DELETE,
    });
    await this.database.transaction(async (tx) => {
      const changed = (await this.store.lock(tx, projectId, runIds)).flatMap(({ fingerprint, ...run }) => {
        const metadata = withTextHashed(fingerprint.metadata, hash);
        return metadata === fingerprint.metadata ? [] : [{ ...run, fingerprint: { ...fingerprint, metadata } }];
      });
      if (changed.length > 0) await this.store.replace(tx, projectId, changed);
    });
    return lastId;
  }
}
