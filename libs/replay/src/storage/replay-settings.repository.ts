import { FAILURES_TO_SUSPEND, type ReplaySettings, replaySettingsSchema } from '@agentdrift/contracts';
import { Database, Keyring, type Transaction } from '@agentdrift/platform';
import { Injectable } from '@nestjs/common';
import { openJson, type ReplayAgent, sealJson } from './sealed-json.js';

export interface Schedule {
  next_run_at: Date | null;
  failures: number;
  suspended_at: Date | null;
}

const ONE_PERIOD_ON = "now() + schedule_seconds * interval '1 second'";

/** The seconds between scheduled self-runs, or null if there are none. */
export const periodOf = ({ enabled, schedule_seconds }: ReplaySettings): number | null =>
  enabled ? schedule_seconds : null;

/** Each agent's `replay` setting, which holds keys and prompts and so is sealed, and the state of its schedule. */
@Injectable()
export class ReplaySettingsRepository {
  constructor(
    private readonly database: Database,
    private readonly keyring: Keyring,
  ) {}

  async read(agent: ReplayAgent, tx: Transaction = this.database.manager): Promise<ReplaySettings> {
    const [row] = await tx.query<{ body: Buffer }[]>('SELECT body FROM replay_settings WHERE agent_id = $1', [
      agent.id,
    ]);
    return replaySettingsSchema.parse(row ? await openJson(this.keyring, agent.project_id, row.body) : {});
  }

  /** The caller holds the agent's lock. A new period starts from now. */
  async save(tx: Transaction, agent: ReplayAgent, settings: ReplaySettings): Promise<void> {
    const period = periodOf(settings);
    await tx.query(
      `INSERT INTO replay_settings AS saved (agent_id, project_id, schedule_seconds, next_run_at, body)
       VALUES ($1, $2, $3::integer, now() + $3::integer * interval '1 second', $4)
       ON CONFLICT (agent_id) DO UPDATE SET body = excluded.body, schedule_seconds = excluded.schedule_seconds,
         next_run_at = CASE WHEN saved.schedule_seconds = $3 THEN saved.next_run_at ELSE excluded.next_run_at END`,
      [agent.id, agent.project_id, period, await sealJson(this.keyring, agent.project_id, settings)],
    );
  }

  async schedule(agent: ReplayAgent): Promise<Schedule> {
    const [row] = await this.database.query<Schedule[]>(
      `SELECT CASE WHEN suspended_at IS NULL THEN next_run_at END AS next_run_at, failures, suspended_at
       FROM replay_settings WHERE agent_id = $1`,
      [agent.id],
    );
    return row ?? { next_run_at: null, failures: 0, suspended_at: null };
  }

  /** Gives one agent whose self-run is due, and moves its schedule on. It stays locked until the transaction ends. */
  async takeDue(tx: Transaction): Promise<(ReplayAgent & { settings: Record<string, unknown> }) | undefined> {
    const [[agent]] = await tx.query<[(ReplayAgent & { settings: Record<string, unknown> })[]]>(
      `UPDATE replay_settings SET next_run_at = ${ONE_PERIOD_ON} FROM agents WHERE id = agent_id AND agent_id = (
         SELECT agent_id FROM replay_settings WHERE next_run_at <= now() AND suspended_at IS NULL
         ORDER BY next_run_at LIMIT 1 FOR UPDATE SKIP LOCKED)
       RETURNING id, agents.project_id, settings`,
    );
    return agent;
  }

  /** The caller holds the agent's lock. Says whether this failure is the one that suspends the schedule. */
  async countFailure(tx: Transaction, agent: ReplayAgent): Promise<boolean> {
    await tx.query('UPDATE replay_settings SET failures = failures + 1 WHERE agent_id = $1', [agent.id]);
    const [, suspended] = await tx.query<[unknown, number]>(
      `UPDATE replay_settings SET suspended_at = now()
       WHERE agent_id = $1 AND failures >= $2 AND suspended_at IS NULL AND schedule_seconds IS NOT NULL`,
      [agent.id, FAILURES_TO_SUSPEND],
    );
    return suspended === 1;
  }

  async countSuccess(tx: Transaction, agent: ReplayAgent): Promise<void> {
    await tx.query(
      `UPDATE replay_settings SET failures = 0, suspended_at = NULL,
         next_run_at = CASE WHEN suspended_at IS NULL THEN next_run_at ELSE ${ONE_PERIOD_ON} END
       WHERE agent_id = $1`,
      [agent.id],
    );
  }
}
