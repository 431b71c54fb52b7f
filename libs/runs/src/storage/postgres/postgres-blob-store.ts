import { Database, deleteBatch, textArray } from '@agentdrift/platform';
import { Injectable } from '@nestjs/common';
import type { BlobStore, Block, BlockContent, BlockHeader } from '../blob-store.js';
import { BlockRow } from './block.entity.js';

const BLOCKS_PER_DELETE = 200;

/** A block lists up to thousands of ids, which the driver parses far faster as JSON than as an array. */
const HEADER = 'id, to_json(run_ids) AS "runIds", holds_spans AS "holdsSpans"';

/** Blocks as rows of the table `trace_blocks`. */
@Injectable()
export class PostgresBlobStore implements BlobStore {
  constructor(private readonly database: Database) {}

  async put(projectId: number, { runIds, body, holdsSpans }: Omit<Block, 'id'>): Promise<number> {
    const [{ id }] = await this.database.query<[Pick<BlockRow, 'id'>]>(
      'INSERT INTO trace_blocks (project_id, run_ids, body, holds_spans) VALUES ($1, $2, $3, $4) RETURNING id',
      [projectId, textArray(runIds), body, holdsSpans],
    );
    return id;
  }

  get(projectId: number, ids: readonly number[]): Promise<Block[]> {
    const sql = `SELECT ${HEADER}, body FROM trace_blocks WHERE id = ANY($2) AND project_id = $1 ORDER BY id`;
    return this.database.query(sql, [projectId, ids]);
  }

  list(projectId: number, afterId: number, limit: number): Promise<BlockHeader[]> {
    const sql = `SELECT ${HEADER} FROM trace_blocks WHERE project_id = $1 AND id > $2 ORDER BY id LIMIT $3`;
    return this.database.query(sql, [projectId, afterId, limit]);
  }

  update(projectId: number, id: number, change: (block: Block) => Promise<BlockContent | null>): Promise<void> {
    return this.database.transaction(async (tx) => {
      const where = { id, project_id: projectId };
      const row = await tx.findOne(BlockRow, { where, lock: { mode: 'pessimistic_write' } });
      if (!row) return;
      const content = await change({ id, runIds: row.run_ids, holdsSpans: row.holds_spans, body: row.body });
      if (content) await tx.update(BlockRow, where, { run_ids: content.runIds, body: content.body });
      else await tx.delete(BlockRow, where);
    });
  }

  /** Ids rise with time, so only the project's oldest blocks are read. */
  async remove(projectId: number, storedBefore?: Date): Promise<boolean> {
    const [, deleted] = await this.database.query<[unknown, number]>(
      `DELETE FROM trace_blocks WHERE created_at < $2 AND id = ANY(ARRAY(
         SELECT id FROM trace_blocks WHERE project_id = $1 ORDER BY id LIMIT ${BLOCKS_PER_DELETE}))`,
      [projectId, storedBefore ?? 'infinity'],
    );
    return deleted > 0;
  }

  removeSpans(storedBefore: Date): Promise<boolean> {
    return deleteBatch(this.database, 'trace_blocks', 'holds_spans AND created_at < $1', [storedBefore]);
  }
}
