import type { QueryRunner } from 'typeorm';
import { ForwardMigration } from './forward-migration.js';

export class Privacy1798762100000 extends ForwardMigration {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      CREATE INDEX trace_blocks_in_order ON trace_blocks (project_id, id);
      ALTER TABLE environments ADD created_at timestamptz NOT NULL DEFAULT now();
      ALTER TABLE encryption_keys ADD last_used_at timestamptz NOT NULL DEFAULT now(), ADD resealing json;

      CREATE TABLE project_privacy (
        project_id integer PRIMARY KEY REFERENCES projects ON DELETE CASCADE,
        revision integer NOT NULL DEFAULT 1,
        settings json
      );

      CREATE TABLE erasures (
        id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
        project_id integer NOT NULL REFERENCES projects ON DELETE CASCADE,
        kind text NOT NULL,
        subject text NOT NULL,
        tombstone bytea,
        runs bigint NOT NULL DEFAULT 0,
        stage text,
        cursor json,
        resume_at timestamptz NOT NULL,
        requested_by text NOT NULL,
        requested_at timestamptz NOT NULL DEFAULT now(),
        finished_at timestamptz
      );
      CREATE INDEX erasures_in_order ON erasures (project_id, requested_at);
      CREATE INDEX erasures_running ON erasures (resume_at) WHERE finished_at IS NULL;

      -- What a running erasure has found: runs, and with of_spans, OTLP traces.
      CREATE TABLE erasure_targets (
        erasure_id uuid NOT NULL REFERENCES erasures ON DELETE CASCADE,
        of_spans boolean NOT NULL,
        run_id text COLLATE "C" NOT NULL,
        PRIMARY KEY (erasure_id, of_spans, run_id)
      );

      CREATE TABLE erased_traces (
        project_id integer NOT NULL REFERENCES projects ON DELETE CASCADE,
        digest bytea NOT NULL,
        erased_at timestamptz NOT NULL DEFAULT now(),
        PRIMARY KEY (project_id, digest)
      );
    `);
  }
}
