import { Injectable } from '@nestjs/common';
import { Database } from '../database/database.js';
import { ConsumerAttempt } from './consumer-attempt.entity.js';

/** The messages of a partition that follow its committed offset. */
export interface BatchPlace {
  /** The consumer group and the partition. */
  consumer: string;
  /** Its offset and time, since a topic that is made again reuses the offsets. */
  firstMessage: string;
}

export interface BatchProgress {
  /** How many of the items are finished. */
  done: number;
  /** How many attempts began at the next one, and did not finish. */
  tries: number;
}

/** Remembers a consumer's attempts across crashes. A row exists only while its batch is in trouble, or just resumed. */
@Injectable()
export class ConsumerAttemptRepository {
  constructor(private readonly database: Database) {}

  async read({ consumer, firstMessage }: BatchPlace): Promise<BatchProgress> {
    const row = await this.database.manager.findOneBy(ConsumerAttempt, { consumer, first_message: firstMessage });
    return { done: row?.done ?? 0, tries: row?.tries ?? 0 };
  }

  async save({ consumer, firstMessage }: BatchPlace, { done, tries }: BatchProgress): Promise<void> {
    const row = { consumer, first_message: firstMessage, done, tries };
    await this.database.manager.upsert(ConsumerAttempt, row, ['consumer']);
  }

  async forget({ consumer, firstMessage }: BatchPlace): Promise<void> {
    await this.database.manager.delete(ConsumerAttempt, { consumer, first_message: firstMessage });
  }

  /** Whether one of the installation's statements has been waiting on Postgres itself: for a lock, a disk or a replica. */
  async isDatabaseStalled(): Promise<boolean> {
    const waiting = await this.database.query<unknown[]>(
      `SELECT FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'agentdrift'
         AND state = 'active' AND query_start < now() - interval '1 second'
         AND (wait_event_type IN ('Lock', 'LWLock', 'IO') OR wait_event = 'SyncRep') AND wait_event <> 'advisory'`,
    );
    return waiting.length > 0;
  }
}
