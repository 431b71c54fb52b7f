import type { Topic } from '@agentdrift/contracts';
import { Injectable } from '@nestjs/common';
import { Database, type Transaction } from '../database/database.js';

const RELAY_BATCH = 500;

export interface OutboxEntry<Item> {
  id: number;
  project_id: number;
  item: Item;
}

/** Events written with the state change that they announce, to be published after it commits. */
@Injectable()
export class OutboxRepository {
  constructor(private readonly database: Database) {}

  async add<Item>(tx: Transaction, topic: Topic<Item>, projectId: number, item: Item): Promise<void> {
    const sql = 'INSERT INTO outbox (topic, project_id, item) VALUES ($1, $2, $3)';
    await tx.query(sql, [topic.name, projectId, JSON.stringify(item)]);
  }

  /** Hands the topic's oldest entries to `publish`, in one process at a time, then forgets them. Gives whether there were any. */
  async drain<Item>(topic: Topic<Item>, publish: (entries: OutboxEntry<Item>[]) => Promise<void>): Promise<boolean> {
    const oldest = (limit: number): Promise<OutboxEntry<Item>[]> =>
      this.database.query('SELECT id, project_id, item FROM outbox WHERE topic = $1 ORDER BY id LIMIT $2', [
        topic.name,
        limit,
      ]);
    if ((await oldest(1)).length === 0) return false;
    const drained = await this.database.withLock(`outbox ${topic.name}`, 'skip', async () => {
      const entries = await oldest(RELAY_BATCH);
      await publish(entries);
      await this.database.query('DELETE FROM outbox WHERE id = ANY($1)', [entries.map(({ id }) => id)]);
      return true;
    });
    return drained ?? false;
  }
}
