import type { QueryRunner } from 'typeorm';
import { ForwardMigration } from './forward-migration.js';

export class SelfRunMeasurements1799070000000 extends ForwardMigration {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      CREATE TABLE self_run_measurements (
        environment_id integer PRIMARY KEY REFERENCES environments ON DELETE CASCADE,
        measured_at timestamptz NOT NULL,
        schedule_seconds integer,
        signals json NOT NULL
      );

      INSERT INTO self_run_measurements (environment_id, measured_at, schedule_seconds, signals)
      SELECT DISTINCT ON (environments.id) environments.id, finished_at, schedule_seconds, measurements -> environments.id::text
      FROM replays
        JOIN replay_settings ON replay_settings.agent_id = target_id
        JOIN environments ON environments.agent_id = target_id
      WHERE self_run AND status = 'completed' AND measurements -> environments.id::text IS NOT NULL
      ORDER BY environments.id, finished_at DESC;
    `);
  }
}
