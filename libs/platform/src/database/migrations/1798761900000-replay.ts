import type { QueryRunner } from 'typeorm';
import { ForwardMigration } from './forward-migration.js';

export class Replay1798761900000 extends ForwardMigration {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      CREATE TABLE replay_settings (
        agent_id integer PRIMARY KEY REFERENCES agents ON DELETE CASCADE,
        project_id integer NOT NULL REFERENCES projects ON DELETE CASCADE,
        schedule_seconds integer,
        next_run_at timestamptz,
        failures integer NOT NULL DEFAULT 0,
        suspended_at timestamptz,
        body bytea NOT NULL
      );
      CREATE INDEX replay_settings_due ON replay_settings (next_run_at) WHERE suspended_at IS NULL;

      CREATE TABLE replay_sessions (
        id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
        sequence bigint GENERATED ALWAYS AS IDENTITY,
        project_id integer NOT NULL REFERENCES projects ON DELETE CASCADE,
        agent_id integer NOT NULL REFERENCES agents ON DELETE CASCADE,
        run_id text COLLATE "C" NOT NULL,
        span_id text COLLATE "C" NOT NULL,
        environment text NOT NULL,
        model text NOT NULL,
        measures json NOT NULL,
        created_at timestamptz NOT NULL DEFAULT now(),
        body bytea NOT NULL,
        UNIQUE (agent_id, run_id, span_id)
      );
      CREATE INDEX replay_sessions_of_run ON replay_sessions (project_id, run_id);

      CREATE TABLE replays (
        id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
        project_id integer NOT NULL REFERENCES projects ON DELETE CASCADE,
        source_id integer NOT NULL REFERENCES agents ON DELETE CASCADE,
        target_id integer NOT NULL REFERENCES agents ON DELETE CASCADE,
        variant text,
        environment text,
        self_run boolean GENERATED ALWAYS AS (source_id = target_id AND variant IS NULL) STORED,
        trigger text NOT NULL,
        requested_by text NOT NULL,
        status text NOT NULL DEFAULT 'pending',
        attempt integer NOT NULL DEFAULT 0,
        takeovers integer NOT NULL DEFAULT 0,
        leased_until timestamptz,
        target_digest text,
        created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
        started_at timestamptz,
        finished_at timestamptz,
        total integer NOT NULL,
        done integer NOT NULL DEFAULT 0,
        errors integer NOT NULL DEFAULT 0,
        measured integer NOT NULL DEFAULT 0,
        passed integer NOT NULL DEFAULT 0,
        distance_sum double precision NOT NULL DEFAULT 0,
        cost_usd numeric DEFAULT 0,
        charged_usd numeric NOT NULL DEFAULT 0,
        charged_tokens bigint NOT NULL DEFAULT 0,
        failure_reason text,
        assessment json,
        measurements json
      );
      CREATE INDEX replays_of_source ON replays (source_id, created_at);
      CREATE INDEX replays_of_target ON replays (target_id, created_at);
      CREATE INDEX replays_unfinished ON replays (created_at) WHERE status IN ('pending', 'running');
      CREATE UNIQUE INDEX replays_one_running ON replays (target_id) WHERE status = 'running';

      CREATE TABLE replay_results (
        id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
        replay_id uuid NOT NULL REFERENCES replays ON DELETE CASCADE,
        project_id integer NOT NULL REFERENCES projects ON DELETE CASCADE,
        agent_id integer NOT NULL REFERENCES agents ON DELETE CASCADE,
        session_id uuid NOT NULL,
        sequence bigint NOT NULL,
        run_id text COLLATE "C" NOT NULL,
        environment text NOT NULL,
        model text NOT NULL,
        measures json NOT NULL,
        pair json,
        created_at timestamptz NOT NULL DEFAULT now(),
        body bytea NOT NULL,
        UNIQUE (replay_id, sequence)
      );
      CREATE INDEX replay_results_of_session ON replay_results (agent_id, session_id);
      CREATE INDEX replay_results_of_run ON replay_results (project_id, run_id);

      CREATE TABLE replay_spending (
        agent_id integer PRIMARY KEY REFERENCES agents ON DELETE CASCADE,
        day date NOT NULL,
        usd numeric NOT NULL
      );
    `);
  }
}
