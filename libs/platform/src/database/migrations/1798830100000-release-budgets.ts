import type { QueryRunner } from 'typeorm';
import { ForwardMigration } from './forward-migration.js';

export class ReleaseBudgets1798830100000 extends ForwardMigration {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`ALTER TABLE releases ADD budget json NOT NULL DEFAULT '{}'`);
  }
}
