import { Database, deleteBatch, type Drain, textArray } from '@agentdrift/platform';
import {
  type Cursor,
  type DataOwner,
  type Erasure,
  ErasureRepository,
  nextCursor,
  OwnsData,
  tombstoneOf,
} from '@agentdrift/privacy';
import { Injectable } from '@nestjs/common';
import { DeadLetterRepository } from '../dead-letters/dead-letter.repository.js';
import { SEALED } from './sealed-columns.js';

const LETTERS_AT_ONCE = 100;

@Injectable()
@OwnsData()
export class IntakeData implements DataOwner {
  readonly tables = ['dead_letters', 'otlp_traces'];
  readonly sealedColumns = SEALED;
  readonly erasureStages: DataOwner['erasureStages'] = {
    traces: (erasure, after) => this.purgeTraces(erasure, after),
    letters: (erasure, after) => this.purgeDeadLetters(erasure, after),
  };

  constructor(
    private readonly database: Database,
    private readonly erasures: ErasureRepository,
    private readonly letters: DeadLetterRepository,
  ) {}

  async eraseProject(projectId: number): Promise<boolean> {
    for (const table of this.tables)
      if (await deleteBatch(this.database, table, 'project_id = $1', [projectId], 'wait')) return true;
    return false;
  }

  expireText(projectId: number, before: Date, drain: Drain): Promise<void> {
    const where = 'project_id = $1 AND created_at < $2';
    return drain(() => deleteBatch(this.database, 'dead_letters', where, [projectId, before]));
  }

  private async purgeTraces(erasure: Erasure, after: Cursor): Promise<Cursor | undefined> {
    const traceIds = await this.erasures.targets(erasure, 'traces', after);
    if (traceIds.length === 0) return undefined;
    const sql = 'DELETE FROM otlp_traces WHERE project_id = $1 AND trace_id = ANY($2::text[]::uuid[])';
    await this.database.query(sql, [erasure.projectId, textArray(traceIds)]);
    return traceIds.at(-1);
  }

  private async purgeDeadLetters(erasure: Erasure, after: Cursor): Promise<Cursor | undefined> {
    const scope = { projectId: erasure.projectId, includesUnowned: false };
    const page = await this.database.query<{ id: string }[]>(
      `SELECT id FROM dead_letters WHERE project_id = $1 AND id > $2 ORDER BY id LIMIT ${LETTERS_AT_ONCE}`,
      [erasure.projectId, after ?? ''],
    );
    const tombstone = tombstoneOf(erasure);
    for (const { id } of page) {
      const letter = await this.letters.read(scope, id);
      if (letter && tombstone.coversMessage(Buffer.from(letter.value_base64, 'base64'), 0))
        await this.letters.remove(scope, id);
    }
    return nextCursor(page, LETTERS_AT_ONCE);
  }
}
