import {
  ACTIVE_REPLAY_STATUSES,
  type ReplayAssessment,
  REPLAYS_KEPT,
  type ReplayStatus,
  type ReplayView,
} from '@agentdrift/contracts';
import { Database, type Transaction } from '@agentdrift/platform';
import { evenlySpread } from '@agentdrift/traces';
import { Injectable } from '@nestjs/common';
import { In } from 'typeorm';
import { type Measurements, StoredReplay } from './replay.entity.js';
import type { ReplayAgent } from './sealed-json.js';

export interface ReplayRequest extends Pick<ReplayView, 'trigger' | 'requested_by' | 'variant' | 'environment'> {
  source: ReplayAgent;
  target: ReplayAgent;
  maxSessions: number;
}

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
   * Gives the new replay's id, or undefined if the source has no sessions. It gets its own copies of them, because
   * capture deletes old sessions to make room for new ones.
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
    const { identifiers } = await tx.insert(StoredReplay, {
      project_id: source.project_id,
      source_id: source.id,
      target_id: target.id,
      variant,
      environment,
      trigger,
      requested_by,
      total: chosen.length,
    });
    const { id } = identifiers[0] as Pick<StoredReplay, 'id'>;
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
    const active = await tx.find(StoredReplay, {
      select: { id: true, trigger: true },
      where: { source_id: source.id, status: In(ACTIVE_REPLAY_STATUSES) },
    });
    return { all: active.length, scheduled: active.filter(({ trigger }) => trigger === 'schedule').length };
  }

  /** Changes its status only if that is one of `from`, and returns whether it was. */
  async changeStatus(projectId: number, id: string, from: readonly ReplayStatus[], to: ReplayStatus): Promise<boolean> {
    const { affected } = await this.database.manager.update(
      StoredReplay,
      { project_id: projectId, id, status: In(from) },
      { status: to, finished_at: to === 'cancelled' ? (): string => 'now()' : null },
    );
    return affected === 1;
  }

  async cancelAllTo(tx: Transaction, target: ReplayAgent): Promise<void> {
    await tx.update(
      StoredReplay,
      { target_id: target.id, status: In(ACTIVE_REPLAY_STATUSES) },
      { status: 'cancelled', finished_at: () => 'now()' },
    );
  }

  async latestSelfRun(tx: Transaction, agent: ReplayAgent): Promise<SelfRun | undefined> {
    const run = await tx.findOne(StoredReplay, {
      where: { target_id: agent.id, self_run: true, status: 'completed' },
      order: { finished_at: 'DESC' },
    });
    return run ? { assessment: run.assessment!, measurements: run.measurements! } : undefined;
  }

  /** The latest completed self-run is what experiments are compared with, so it is kept, like the unfinished ones. */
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
