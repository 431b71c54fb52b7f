import type { QueryRunner } from 'typeorm';
import { ForwardMigration } from './forward-migration.js';

export class ConsumerAttempts1798840000000 extends ForwardMigration {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      CREATE TABLE consumer_attempts (
        consumer text PRIMARY KEY,
        first_message text NOT NULL,
        done integer NOT NULL,
        tries integer NOT NULL
      )
    `);
  }
}
