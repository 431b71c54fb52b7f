import type { QueryRunner } from 'typeorm';
import { ForwardMigration } from './forward-migration.js';

export class Pipeline1798820000000 extends ForwardMigration {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      CREATE TABLE pipeline (
        single boolean PRIMARY KEY DEFAULT true CHECK (single),
        read_to timestamptz NOT NULL,
        moved_at timestamptz NOT NULL DEFAULT now(),
        door_open_at timestamptz,
        door_reopened_at timestamptz
      ) WITH (fillfactor = 10);
      INSERT INTO pipeline (read_to) SELECT least(max(last_run_at), now()) FROM agents;

      CREATE TABLE pipeline_notices (
        project_id integer PRIMARY KEY REFERENCES projects ON DELETE CASCADE,
        behind_since timestamptz NOT NULL
      );

      ALTER TABLE arrivals
        ADD received_at timestamptz NOT NULL DEFAULT now(),
        ADD held_until timestamptz NOT NULL DEFAULT now(),
        ADD stored_at timestamptz NOT NULL DEFAULT now();

      ALTER TABLE runs ADD stated_us bigint;

      ALTER TABLE environments
        ADD last_ended_at timestamptz,
        ADD last_received_at timestamptz,
        ADD upload_pause_ms integer NOT NULL DEFAULT 0,
        ADD backlog_found_at timestamptz;

      CREATE TABLE clocks (
        environment_id integer PRIMARY KEY REFERENCES environments ON DELETE CASCADE,
        state json NOT NULL,
        corrected_from_ms bigint
      );

      CREATE TABLE reused_ids (
        environment_id integer PRIMARY KEY REFERENCES environments ON DELETE CASCADE,
        runs bigint NOT NULL,
        first_at timestamptz NOT NULL,
        last_at timestamptz NOT NULL
      );

      CREATE TABLE dropped_runs (
        digest uuid PRIMARY KEY,
        dropped_at timestamptz NOT NULL DEFAULT now()
      );
      CREATE INDEX dropped_runs_by_age ON dropped_runs (dropped_at);
    `);
  }
}
