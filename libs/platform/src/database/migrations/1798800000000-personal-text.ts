import type { QueryRunner } from 'typeorm';
import { ForwardMigration } from './forward-migration.js';

export class PersonalText1798800000000 extends ForwardMigration {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      ALTER TABLE project_privacy ADD hash_key bytea;

      -- The version and metadata values of the runs that a running erasure has deleted.
      CREATE TABLE erasure_labels (
        erasure_id uuid NOT NULL REFERENCES erasures ON DELETE CASCADE,
        source text NOT NULL,
        field text COLLATE "C" NOT NULL,
        value text COLLATE "C" NOT NULL,
        PRIMARY KEY (erasure_id, source, field, value)
      );

      -- Projects with free text still stored in the clear. Hashing it needs the keys, and too long for a migration.
      CREATE TABLE text_upgrades (
        project_id integer PRIMARY KEY REFERENCES projects ON DELETE CASCADE,
        stage text,
        cursor json
      );
      INSERT INTO text_upgrades (project_id) SELECT DISTINCT project_id FROM agents;
    `);
  }
}
