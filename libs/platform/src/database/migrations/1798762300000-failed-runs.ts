import type { QueryRunner } from 'typeorm';
import { ForwardMigration } from './forward-migration.js';

export class FailedRuns1798762300000 extends ForwardMigration {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      CREATE INDEX runs_failed ON runs (environment_id, started_us) WHERE
        strpos(fingerprint, '},1,[') + strpos(fingerprint, '}, 1, [') +
        strpos(fingerprint, '},2,[') + strpos(fingerprint, '}, 2, [') > 0
    `);
  }
}
