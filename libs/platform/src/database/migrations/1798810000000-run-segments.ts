import type { QueryRunner } from 'typeorm';
import { ForwardMigration } from './forward-migration.js';

/** A run remembers the `segment_by` key that it is summarised under, since the setting can change. */
export class RunSegments1798810000000 extends ForwardMigration {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      ALTER TABLE runs ADD segment_by text;
      ALTER TABLE arrivals ADD segment_by text;

      -- These were made by taking runs out of segments that never held them.
      DELETE FROM summaries WHERE starts_with(field, 'metadata.') AND runs <= 0;

      -- The summaries show which key was in use for which runs.
      UPDATE runs SET segment_by = used.key
      FROM (
        SELECT environment_id, substr(field, length('metadata.') + 1) AS key, min(first_ms) AS first_ms, max(last_ms) AS last_ms
        FROM summaries WHERE starts_with(field, 'metadata.') AND width_minutes = 60
        GROUP BY environment_id, field, bucket_ms) AS used
      WHERE runs.environment_id = used.environment_id
        AND started_us >= first_ms * 1000 AND started_us < (last_ms + 1) * 1000
        AND fingerprint::json -> 1 -> used.key IS NOT NULL;

      UPDATE arrivals SET segment_by = settings ->> 'segment_by'
      FROM agents WHERE agents.id = agent_id AND settings ->> 'segment_by' IS NOT NULL;

      UPDATE runs SET segment_by = arrivals.segment_by
      FROM arrivals JOIN agents ON agents.id = agent_id, json_array_elements(('[' || fingerprints || ']')::json) AS queued
      WHERE kind = 'new' AND arrivals.segment_by IS NOT NULL
        AND runs.project_id = agents.project_id AND runs.run_id = (queued ->> 0) COLLATE "C"
    `);
  }
}
