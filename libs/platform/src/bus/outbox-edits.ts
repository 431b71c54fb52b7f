import type { Topic } from '@agentdrift/contracts';
import type { Transaction } from '../database/database.js';
import { deleteBatch } from '../database/delete-batch.js';

/** A top-level field of an event, and its value. */
type Match = [field: string, value: string];

/** The project's unpublished events on the topic that match, locked until the transaction ends. */
export function lockInOutbox<Item>(
  tx: Transaction,
  topic: Topic<Item>,
  projectId: number,
  match: Match,
): Promise<{ id: number; item: Item }[]> {
  const sql = 'SELECT id, item FROM outbox WHERE topic = $1 AND project_id = $2 AND item ->> $3::text = $4 FOR UPDATE';
  return tx.query(sql, [topic.name, projectId, ...match]);
}

export async function replaceInOutbox(tx: Transaction, id: number, item: unknown): Promise<void> {
  await tx.query('UPDATE outbox SET item = $2 WHERE id = $1', [id, JSON.stringify(item)]);
}

/** Deletes a batch of the project's unpublished events, apart from those that match. Says whether more may be left. */
export function deleteFromOutbox(tx: Transaction, projectId: number, spared: Match): Promise<boolean> {
  const where = 'project_id = $1 AND item ->> $2::text IS DISTINCT FROM $3';
  return deleteBatch(tx, 'outbox', where, [projectId, ...spared], 'wait');
}
