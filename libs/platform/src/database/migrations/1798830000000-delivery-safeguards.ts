import type { QueryRunner } from 'typeorm';
import { ForwardMigration } from './forward-migration.js';

export class DeliverySafeguards1798830000000 extends ForwardMigration {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      -- An integration with no name has been deleted or replaced, and stays only to close its incidents.
      ALTER TABLE integrations ALTER name DROP NOT NULL, ADD failure text;
      UPDATE integrations SET failure = latest.detail FROM (
        SELECT DISTINCT ON (integration_id) integration_id, detail FROM deliveries
        WHERE attempts > 0 AND state <> 'skipped' ORDER BY integration_id, position DESC) AS latest
      WHERE integrations.id = integration_id AND latest.detail NOT LIKE '%took the other recipients.';

      ALTER TABLE deliveries ADD redelivered_at timestamptz, ADD of_erased_agent boolean NOT NULL DEFAULT false;
      CREATE INDEX deliveries_of_erased_agents ON deliveries (position) WHERE of_erased_agent;
    `);
  }
}
