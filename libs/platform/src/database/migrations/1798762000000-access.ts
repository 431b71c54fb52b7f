import type { QueryRunner } from 'typeorm';
import { ForwardMigration } from './forward-migration.js';

export class Access1798762000000 extends ForwardMigration {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      ALTER TABLE projects ADD traces_per_second integer;

      CREATE TABLE members (
        id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
        project_id integer NOT NULL REFERENCES projects ON DELETE CASCADE,
        kind text NOT NULL,
        name text NOT NULL,
        role text NOT NULL,
        created_at timestamptz NOT NULL DEFAULT now(),
        UNIQUE (kind, name, project_id)
      );

      CREATE TABLE sign_ins (
        hash text PRIMARY KEY,
        via text NOT NULL,
        unused_link boolean NOT NULL,
        person json NOT NULL,
        sealed_grant text,
        checked_at timestamptz NOT NULL,
        expires_at timestamptz NOT NULL
      );

      -- No foreign key: the record of a project outlives its erasure.
      CREATE TABLE audit_entries (
        id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
        at timestamptz NOT NULL DEFAULT now(),
        project_id integer,
        project text,
        actor text NOT NULL,
        kind text NOT NULL,
        action text NOT NULL,
        summary text NOT NULL,
        target json NOT NULL,
        details json NOT NULL,
        confirmed boolean NOT NULL
      );
      CREATE INDEX audit_entries_in_order ON audit_entries (project_id, id);
      CREATE INDEX audit_entries_by_kind ON audit_entries (project_id, kind, id);
    `);
  }
}
