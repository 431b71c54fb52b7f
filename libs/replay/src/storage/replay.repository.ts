import {
  ACTIVE_REPLAY_STATUSES,
  type ReplayAssessment,
  REPLAYS_KEPT,
  type ReplayStatus,
  type ReplayView,
} from '@agentdrift/contracts';
import type { Summary } from '@agentdrift/engine';
import { Database, type Transaction } from '@agentdrift/platform';
import { evenlySpread } from '@agentdrift/traces';
import { Injectable } from '@nestjs/common';
import type { ReplayAgent } from './sealed-json.js';

export interface ReplayRequest extends Pick<ReplayView, 'trigger' | 'requested_by' | 'variant' | 'environment'> {
  source: ReplayAgent;
  target: ReplayAgent;
  maxSessions: number;
}

/** A completed self-run's signals, by the id of the environment that the sessions came from. */
export type Measurements = Record<number, Summary['signals']>;

export interface SelfRun {
  assessment: ReplayAssessment;
  measurements: Measurements;
}

type Row = Omit<ReplayView, keyof ReplayAssessment | `${string}_at`> & {
  created_at: Date;
  started_at: Date | null;
  finished_at: Date | null;
  assessment: ReplayAssessment | null;
};

const ACTIVE = `status IN ('${ACTIVE_REPLAY_STATUSES.join("', '")}')`;
const COMPLETED_SELF_RUN = "self_run AND status = 'completed'";

const VIEW = `SELECT id, trigger, requested_by, status, (SELECT name FROM agents WHERE id = source_id) AS source,
    (SELECT name FROM agents WHERE id = target_id) AS target, variant, environment, self_run,
    created_at, started_at, finished_at, total, done, errors, CASE WHEN measured > 0 THEN passed END AS passed,
    passed::float8 / nullif(measured, 0) AS quality, distance_sum / nullif(measured, 0) AS distance,
    cost_usd::float8, charged_usd::float8, charged_tokens, failure_reason, assessment
  FROM replays`;

const UNASSESSED: ReplayAssessment = {
  verdict: null,
  reasons: [],
  tool_agreement: null,
  argument_agreement: null,
  paired: [],
  dimensions: [],
};

const view = ({ assessment, ...row }: Row): ReplayView => ({
  ...row,
  created_at: row.created_at.toISOString(),
  started_at: row.started_at?.toISOString() ?? null,
  finished_at: row.finished_at?.toISOString() ?? null,
  ...(assessment ?? UNASSESSED),
});

/** The history of replays, and what people do to them. */
@Injectable()
export class ReplayRepository {
  constructor(private readonly database: Database) {}

  /**
   * Gives the new replay's id, or undefined if the source has no sessions. It gets its own copies of them, so that
   * the capture of newer ones takes nothing from it.
   */
  async create(tx: Transaction, request: ReplayRequest): Promise<string | undefined> {
    const { source, target, variant, environment, trigger, requested_by, maxSessions } = request;
    const sessions = await tx.query<{ id: string }[]>(
      `SELECT id FROM replay_sessions WHERE agent_id = $1 AND environment = coalesce($2, environment)
       ORDER BY sequence FOR KEY SHARE`,
      [source.id, environment],
    );
    const chosen = evenlySpread(sessions, maxSessions).map(({ id }) => id);
    if (chosen.length === 0) return undefined;
    const [{ id }] = await tx.query<[{ id: string }]>(
      `INSERT INTO replays (project_id, source_id, target_id, variant, environment, trigger, requested_by, total)
       VALUES ($1, $2, $3, $4, $5, $6, $7, $8) RETURNING id`,
      [source.project_id, source.id, target.id, variant, environment, trigger, requested_by, chosen.length],
    );
    await tx.query(
      `INSERT INTO replay_results (replay_id, session_id, project_id, agent_id, sequence, run_id, environment, model, measures, body)
       SELECT $1, id, project_id, agent_id, sequence, run_id, environment, model, measures, body
       FROM replay_sessions WHERE id = ANY($2)`,
      [id, chosen],
    );
    await this.forgetOldest(tx, source);
    return id;
  }

  async find(projectId: number, id: string): Promise<ReplayView | undefined> {
    const [row] = await this.database.query<Row[]>(`${VIEW} WHERE project_id = $1 AND id = $2`, [projectId, id]);
    return row && view(row);
  }

  /** Those with the agent as source or target, newest first. */
  async list(agent: ReplayAgent): Promise<ReplayView[]> {
    const rows = await this.database.query<Row[]>(
      `${VIEW} WHERE source_id = $1 OR target_id = $1 ORDER BY created_at DESC LIMIT $2`,
      [agent.id, REPLAYS_KEPT],
    );
    return rows.map(view);
  }

  async countActive(tx: Transaction, source: ReplayAgent): Promise<{ all: number; scheduled: number }> {
    const [counts] = await tx.query<[{ all: number; scheduled: number }]>(
      `SELECT count(*) AS "all", count(*) FILTER (WHERE trigger = 'schedule') AS scheduled
       FROM replays WHERE source_id = $1 AND ${ACTIVE}`,
      [source.id],
    );
    return counts;
  }

  /** Says whether its status was one of `from`; otherwise nothing changes. */
  async move(projectId: number, id: string, from: readonly ReplayStatus[], to: ReplayStatus): Promise<boolean> {
    const [, moved] = await this.database.query<[unknown, number]>(
      `UPDATE replays SET status = $4, finished_at = CASE WHEN $4 = 'cancelled' THEN now() END
       WHERE project_id = $1 AND id = $2 AND status = ANY($3)`,
      [projectId, id, from, to],
    );
    return moved === 1;
  }

  async cancelAllTo(tx: Transaction, target: ReplayAgent): Promise<void> {
    await tx.query(`UPDATE replays SET status = 'cancelled', finished_at = now() WHERE target_id = $1 AND ${ACTIVE}`, [
      target.id,
    ]);
  }

  async latestSelfRun(tx: Transaction, agent: ReplayAgent): Promise<SelfRun | undefined> {
    const [run] = await tx.query<SelfRun[]>(
      `SELECT assessment, measurements FROM replays WHERE target_id = $1 AND ${COMPLETED_SELF_RUN}
       ORDER BY finished_at DESC LIMIT 1`,
      [agent.id],
    );
    return run;
  }

  /** The latest completed self-run is what experiments are compared with, so it goes last. */
  private async forgetOldest(tx: Transaction, source: ReplayAgent): Promise<void> {
    await tx.query(
      `DELETE FROM replays WHERE id IN (
         SELECT id FROM replays WHERE source_id = $1
         ORDER BY ${ACTIVE} OR id IS NOT DISTINCT FROM (
           SELECT id FROM replays WHERE source_id = $1 AND ${COMPLETED_SELF_RUN} ORDER BY finished_at DESC LIMIT 1
         ) DESC, created_at DESC OFFSET $2)`,
      [source.id, REPLAYS_KEPT],
    );
  }
}
