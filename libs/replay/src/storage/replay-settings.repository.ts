import { FAILURES_TO_SUSPEND, type ReplaySettings, replaySettingsSchema } from '@agentdrift/contracts';
import { Database, Keyring, type Transaction } from '@agentdrift/platform';
import { Injectable } from '@nestjs/common';
import { IsNull, MoreThanOrEqual, Not } from 'typeorm';
import { StoredReplaySettings } from './replay-settings.entity.js';
import { openJson, type ReplayAgent, sealJson } from './sealed-json.js';

export type Schedule = Pick<StoredReplaySettings, 'next_run_at' | 'failures' | 'suspended_at'>;

const AFTER_ONE_PERIOD = "now() + schedule_seconds * interval '1 second'";

/** The seconds between scheduled self-runs, or null if there are none. */
export const periodOf = ({ enabled, schedule_seconds }: ReplaySettings): number | null =>
  enabled ? schedule_seconds : null;

@Injectable()
export class ReplaySettingsRepository {
  constructor(
    private readonly database: Database,
    private readonly keyring: Keyring,
  ) {}

  async read(agent: ReplayAgent, tx: Transaction = this.database.manager): Promise<ReplaySettings> {
    const row = await tx.findOneBy(StoredReplaySettings, { agent_id: agent.id });
    return replaySettingsSchema.parse(row ? await openJson(this.keyring, agent.project_id, row.body) : {});
  }

  /** The caller holds the agent's lock. If the period changes, the next self-run is one period from now. */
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
    const row = await this.database.manager.findOneBy(StoredReplaySettings, { agent_id: agent.id });
    if (!row) return { next_run_at: null, failures: 0, suspended_at: null };
    const { next_run_at, failures, suspended_at } = row;
    return { next_run_at: suspended_at ? null : next_run_at, failures, suspended_at };
  }

  /** Gives one agent whose self-run is due, and moves its schedule on. It stays locked until the transaction ends. */
  async takeDue(tx: Transaction): Promise<(ReplayAgent & { settings: Record<string, unknown> }) | undefined> {
    const [[agent]] = await tx.query<[(ReplayAgent & { settings: Record<string, unknown> })[]]>(
      `UPDATE replay_settings SET next_run_at = ${AFTER_ONE_PERIOD} FROM agents WHERE id = agent_id AND agent_id = (
         SELECT agent_id FROM replay_settings WHERE next_run_at <= now() AND suspended_at IS NULL
         ORDER BY next_run_at LIMIT 1 FOR UPDATE SKIP LOCKED)
       RETURNING id, agents.project_id, settings`,
    );
    return agent;
  }

  /** The caller holds the agent's lock. Says whether this failure is the one that suspends the schedule. */
  async countFailure(tx: Transaction, agent: ReplayAgent): Promise<boolean> {
    await tx.increment(StoredReplaySettings, { agent_id: agent.id }, 'failures', 1);
    const { affected } = await tx.update(
      StoredReplaySettings,
      {
        agent_id: agent.id,
        failures: MoreThanOrEqual(FAILURES_TO_SUSPEND),
        suspended_at: IsNull(),
        schedule_seconds: Not(IsNull()),
      },
      { suspended_at: () => 'now()' },
    );
    return affected === 1;
  }

  /** A suspended schedule resumes, with its next self-run one period from now. */
  async countSuccess(tx: Transaction, agent: ReplayAgent): Promise<void> {
    await tx.update(
      StoredReplaySettings,
      { agent_id: agent.id },
      {
        failures: 0,
        suspended_at: null,
        next_run_at: () => `CASE WHEN suspended_at IS NULL THEN next_run_at ELSE ${AFTER_ONE_PERIOD} END`,
      },
    );
  }
}
