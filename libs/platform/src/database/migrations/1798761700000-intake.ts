import type { QueryRunner } from 'typeorm';
import { ForwardMigration } from './forward-migration.js';

export class Intake1798761700000 extends ForwardMigration {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      ALTER TABLE trace_blocks ADD holds_spans boolean NOT NULL DEFAULT false;
      CREATE INDEX trace_blocks_of_spans ON trace_blocks (created_at) WHERE holds_spans;

      CREATE TABLE otlp_traces (
        created_at timestamptz NOT NULL DEFAULT now(),
        due_at timestamptz,
        open_since_us double precision,
        trace_id uuid NOT NULL,
        project_id integer NOT NULL,
        block_ids bigint[] NOT NULL,
        PRIMARY KEY (project_id, trace_id)
      );
      CREATE INDEX otlp_traces_due ON otlp_traces (due_at) WHERE due_at IS NOT NULL;

      CREATE TABLE late_scores (
        project_id integer NOT NULL REFERENCES projects ON DELETE CASCADE,
        run_id text COLLATE "C" NOT NULL,
        score double precision NOT NULL,
        created_at timestamptz NOT NULL DEFAULT now(),
        PRIMARY KEY (project_id, run_id)
      );

      CREATE TABLE dead_letters (
        id text PRIMARY KEY,
        project_id integer REFERENCES projects ON DELETE CASCADE,
        origin text NOT NULL,
        reason text NOT NULL,
        bytes integer NOT NULL,
        created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
        body bytea NOT NULL
      );
      CREATE INDEX dead_letters_in_order ON dead_letters (project_id, created_at);
    `);
  }
}
