import { type Fingerprint, withTextHashed } from '@agentdrift/contracts';
import { Database, ROWS_PER_DELETE, textArray } from '@agentdrift/platform';
import { type Cursor, PrivacyRepository } from '@agentdrift/privacy';
import { Injectable } from '@nestjs/common';
import { POSITION } from '../storage/packed-fingerprint.js';

/** Hashes the free text in the metadata of runs that were stored before it was hashed on arrival. */
@Injectable()
export class RunTextUpgrade {
  constructor(
    private readonly database: Database,
    private readonly privacy: PrivacyRepository,
  ) {}

  async hashRuns(projectId: number, after: Cursor): Promise<Cursor | undefined> {
    const { hash } = await this.privacy.of(projectId);
    return this.database.transaction(async (tx) => {
      const page = await tx.query<{ run_id: string; fingerprint: string }[]>(
        `SELECT run_id, fingerprint FROM runs WHERE project_id = $1 AND run_id > $2
         ORDER BY run_id LIMIT ${ROWS_PER_DELETE} FOR UPDATE`,
        [projectId, after ?? ''],
      );
      const changed = page.flatMap(({ run_id, fingerprint }) => {
        const packed = JSON.parse(fingerprint) as unknown[];
        const metadata = packed[POSITION.metadata] as Fingerprint['metadata'];
        const hashed = withTextHashed(metadata, hash);
        return hashed === metadata ? [] : [{ run_id, json: JSON.stringify(packed.with(POSITION.metadata, hashed)) }];
      });
      if (changed.length > 0) {
        await tx.query(
          `UPDATE runs SET fingerprint = json FROM unnest($2::text[], $3::text[]) AS changed (id, json)
           WHERE project_id = $1 AND run_id = ANY($2::text[]) AND run_id = id COLLATE "C"`,
          [projectId, textArray(changed.map(({ run_id }) => run_id)), textArray(changed.map(({ json }) => json))],
        );
      }
      return page.at(-1)?.run_id;
    });
  }
}
