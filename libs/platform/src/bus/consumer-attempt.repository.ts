import { Injectable } from '@nestjs/common';
import { Database } from '../database/database.js';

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
    const sql = 'SELECT done, tries FROM consumer_attempts WHERE consumer = $1 AND first_message = $2';
    return (await this.database.query<BatchProgress[]>(sql, [consumer, firstMessage]))[0] ?? { done: 0, tries: 0 };
  }

  async save({ consumer, firstMessage }: BatchPlace, { done, tries }: BatchProgress): Promise<void> {
    await this.database.query(
      `INSERT INTO consumer_attempts (consumer, first_message, done, tries) VALUES ($1, $2, $3, $4)
       ON CONFLICT (consumer) DO UPDATE SET first_message = $2, done = $3, tries = $4`,
      [consumer, firstMessage, done, tries],
    );
  }

  async forget({ consumer, firstMessage }: BatchPlace): Promise<void> {
    const sql = 'DELETE FROM consumer_attempts WHERE consumer = $1 AND first_message = $2';
    await this.database.query(sql, [consumer, firstMessage]);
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
