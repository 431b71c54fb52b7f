import type { Topic } from '@agentdrift/contracts';
import { Injectable } from '@nestjs/common';
import { In } from 'typeorm';
import { Database, type Transaction } from '../database/database.js';
import { OutboxRow } from './outbox.entity.js';

const RELAY_BATCH = 500;

/** A topic, or a queue that its reader takes straight from the outbox. */
export type OutboxQueue<Item> = Pick<Topic<Item>, 'name' | 'key'>;

export interface OutboxEntry<Item> {
  id: number;
  project_id: number;
  item: Item;
}

/** Events written with the state change that they announce, to be published after it commits. */
@Injectable()
export class OutboxRepository {
  constructor(private readonly database: Database) {}

  async add<Item>(tx: Transaction, topic: OutboxQueue<Item>, projectId: number, item: Item): Promise<void> {
    await tx.insert(OutboxRow, { topic: topic.name, project_id: projectId, item: item as object });
  }

  /** Hands the topic's oldest entries to `publish`, in one process at a time, then forgets them. Gives whether there were any. */
  async drain<Item>(
    topic: OutboxQueue<Item>,
    publish: (entries: OutboxEntry<Item>[]) => Promise<void>,
  ): Promise<boolean> {
    const rows = this.database.getRepository(OutboxRow);
    const where = { topic: topic.name };
    if (!(await rows.existsBy(where))) return false;
    const drained = await this.database.withLock(`outbox ${topic.name}`, 'skip', async () => {
      const entries = await rows.find({ where, order: { id: 'ASC' }, take: RELAY_BATCH });
      if (entries.length === 0) return false;
      await publish(entries as OutboxEntry<unknown>[] as OutboxEntry<Item>[]);
      await rows.delete({ id: In(entries.map(({ id }) => id)) });
      return true;
    });
    return drained ?? false;
  }

  /** The entries of all topics that wait to be published. */
  async count(): Promise<number> {
    return (await this.database.query<[{ count: number }]>('SELECT count(*) FROM outbox'))[0].count;
  }
}
