import type { QueryRunner } from 'typeorm';
import { ForwardMigration } from './forward-migration.js';

export class IntakeExpiry1798762200000 extends ForwardMigration {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      CREATE INDEX otlp_traces_by_age ON otlp_traces (created_at);
      CREATE INDEX late_scores_by_age ON late_scores (created_at);
    `);
  }
}
