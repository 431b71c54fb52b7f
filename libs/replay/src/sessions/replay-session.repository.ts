import { type SessionDetail, SESSIONS_KEPT, type SessionView } from '@agentdrift/contracts';
import { Database, Keyring } from '@agentdrift/platform';
import type { Session } from '@agentdrift/traces';
import { Injectable } from '@nestjs/common';
import { openJson, type ReplayAgent, sealJson } from '../storage/sealed-json.js';
import { ReplaySession } from './replay-session.entity.js';

export type SessionText = Pick<SessionDetail, 'request' | 'answer'>;

/** What decides whether another of an agent's calls is captured. */
export interface CaptureState extends ReplayAgent {
  settings: Record<string, unknown>;
  scheduleSeconds: number | null;
  /** The signals that have a finding in any of its environments. */
  driftingSignals: string[];
  sessions: number;
  oldestAgeMs: number | null;
  newestAgeMs: number | null;
}

const LISTED = { id: true, run_id: true, environment: true, model: true, measures: true, created_at: true };

function view({ id, run_id, environment, model, measures, created_at }: ReplaySession): SessionView {
  return { id, run_id, environment, model, measures, captured_at: created_at.toISOString() };
}

/** The model calls that are kept for replay. */
@Injectable()
export class ReplaySessionRepository {
  constructor(
    private readonly database: Database,
    private readonly keyring: Keyring,
  ) {}

  async captureState(projectId: number, agentName: string): Promise<CaptureState | undefined> {
    const [state] = await this.database.query<CaptureState[]>(
      `SELECT id, project_id, settings, kept.*,
         (SELECT schedule_seconds FROM replay_settings WHERE agent_id = agents.id) AS "scheduleSeconds",
         ARRAY(SELECT finding ->> 'signal' FROM environments, json_array_elements(judgement -> 'findings') AS finding
           WHERE agent_id = agents.id) AS "driftingSignals"
       FROM agents, LATERAL (
         SELECT count(*) AS sessions, 1000 * date_part('epoch', now() - min(created_at)) AS "oldestAgeMs",
           1000 * date_part('epoch', now() - max(created_at)) AS "newestAgeMs"
         FROM replay_sessions WHERE agent_id = agents.id) AS kept
       WHERE project_id = $1 AND name = $2`,
      [projectId, agentName],
    );
    return state;
  }

  /** Drops the oldest to make room. A call that is already kept stays as it is. */
  async add(agent: ReplayAgent, sessions: readonly Session[]): Promise<void> {
    const bodies = await Promise.all(
      sessions.map(({ request, answer }) => sealJson(this.keyring, agent.project_id, { request, answer })),
    );
    const column = (name: 'run_id' | 'span_id' | 'environment' | 'model'): string[] =>
      sessions.map((session) => session[name]);
    await this.database.transaction(async (tx) => {
      await tx.query('SELECT pg_advisory_xact_lock(hashtextextended($1, 0))', [`agentdrift sessions ${agent.id}`]);
      await tx.query(
        `INSERT INTO replay_sessions (project_id, agent_id, run_id, span_id, environment, model, measures, body)
         SELECT $1, $2, * FROM unnest($3::text[], $4::text[], $5::text[], $6::text[], $7::json[], $8::bytea[])
         ON CONFLICT DO NOTHING`,
        [
          agent.project_id,
          agent.id,
          column('run_id'),
          column('span_id'),
          column('environment'),
          column('model'),
          sessions.map(({ measures }) => JSON.stringify(measures)),
          bodies,
        ],
      );
      await tx.query(
        `DELETE FROM replay_sessions WHERE id IN (
           SELECT id FROM replay_sessions WHERE agent_id = $1 ORDER BY sequence DESC OFFSET $2)`,
        [agent.id, SESSIONS_KEPT],
      );
    });
  }

  /** Newest first. */
  async list(agent: ReplayAgent): Promise<SessionView[]> {
    const rows = await this.database.manager.find(ReplaySession, {
      select: LISTED,
      where: { agent_id: agent.id },
      order: { sequence: 'DESC' },
    });
    return rows.map(view);
  }

  async read(agent: ReplayAgent, id: string): Promise<SessionDetail | undefined> {
    const row = await this.database.manager.findOneBy(ReplaySession, { agent_id: agent.id, id });
    if (!row) return undefined;
    return { ...view(row), ...(await openJson<SessionText>(this.keyring, agent.project_id, row.body)) };
  }

  /** Removes one session or all of them, with their copies in replays. Says whether there was anything to remove. */
  async remove(agent: ReplayAgent, id?: string): Promise<boolean> {
    const [{ removed }] = await this.database.query<[{ removed: boolean }]>(
      `WITH sessions AS (DELETE FROM replay_sessions WHERE agent_id = $1 AND id = coalesce($2, id) RETURNING 1),
         copies AS (DELETE FROM replay_results WHERE agent_id = $1 AND session_id = coalesce($2, session_id) RETURNING 1)
       SELECT EXISTS (SELECT FROM sessions) OR EXISTS (SELECT FROM copies) AS removed`,
      [agent.id, id],
    );
    return removed;
  }
}
