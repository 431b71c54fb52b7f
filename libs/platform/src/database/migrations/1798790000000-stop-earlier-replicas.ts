import type { QueryRunner } from 'typeorm';
import { ForwardMigration } from './forward-migration.js';

/**
 * The migrations after this one change formats that the previous release would misread, so its replicas have to fail
 * from here on. Each of its statements that stores, changes or takes queued runs names `new_runs`, and it saves a watch
 * without a `format`. Its consumers retry a failed batch for ever, so their messages stay on the topics.
 */
export class StopEarlierReplicas1798790000000 extends ForwardMigration {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      ALTER TABLE arrivals RENAME new_runs TO run_delta;
      ALTER TABLE watches ADD format smallint NOT NULL DEFAULT 1;
      ALTER TABLE watches ALTER format DROP DEFAULT;
    `);
  }
}
