import type { QueryRunner } from 'typeorm';
import { ForwardMigration } from './forward-migration.js';

/**
 * The previous release does not check a watch's format, and could damage a newer one. The column has no default, so
 * that release can no longer save a watch.
 */
export class WatchFormat1798850100000 extends ForwardMigration {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      ALTER TABLE watches ADD format smallint NOT NULL DEFAULT 1;
      ALTER TABLE watches ALTER format DROP DEFAULT;
    `);
  }
}
