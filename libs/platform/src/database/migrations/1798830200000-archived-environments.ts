import type { QueryRunner } from 'typeorm';
import { ForwardMigration } from './forward-migration.js';

export class ArchivedEnvironments1798830200000 extends ForwardMigration {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      ALTER TABLE environments ADD archived boolean NOT NULL DEFAULT false, ADD placed_at timestamptz;
    `);
  }
}
