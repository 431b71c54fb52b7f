import type { Coincidence, StoredEpisode } from '@agentdrift/contracts';
import { Database, type Transaction } from '@agentdrift/platform';
import type { Agent } from '@agentdrift/runs';
import { Injectable } from '@nestjs/common';
import { type FindManyOptions, JsonContains, LessThanOrEqual, MoreThan } from 'typeorm';
import { StoredIncident } from './incident.entity.js';
import type { ChangeKinds, Incident } from './incident.js';

/** As a `review_at`, this is due now and ahead of all others. */
const AT_ONCE = new Date(0);

/** An open incident's page, which has been delivered or is still being tried. */
export interface ActivePage {
  agent: string;
  environment: string;
  recipient: number;
  change: ChangeKinds | null;
  /** The incident's episode, given only where `change` is null. */
  episode: StoredEpisode | null;
}

async function findIncidents(tx: Transaction, options: FindManyOptions<StoredIncident>): Promise<Incident[]> {
  const rows = await tx.find(StoredIncident, { ...options, select: { id: true, incident: true } });
  return rows.map(({ incident }) => incident);
}

/** A project's incidents, integrations, routes and silences change under its alerting lock. */
@Injectable()
export class IncidentRepository {
  constructor(private readonly database: Database) {}

  /** Holds the project's alerting lock until the transaction ends. */
  async lock(tx: Transaction, projectId: number): Promise<void> {
    await tx.query('SELECT pg_advisory_xact_lock(hashtextextended($1, 0))', [`agentdrift alerts ${projectId}`]);
  }

  /** Takes the agent's lock first, as saving its settings does, so that the two cannot deadlock. */
  async lockWithAgent(tx: Transaction, projectId: number, agentId: number): Promise<void> {
    await tx.query('SELECT FROM agents WHERE id = $1 FOR NO KEY UPDATE', [agentId]);
    await this.lock(tx, projectId);
  }

  withLock<T>(projectId: number, work: (tx: Transaction) => Promise<T>): Promise<T> {
    return this.database.transaction(async (tx) => {
      await this.lock(tx, projectId);
      return work(tx);
    });
  }

  /** Runs a change to integrations, routes or silences under the lock. Every open incident is reviewed after it. */
  reconfigure<T>(projectId: number, change: (tx: Transaction) => Promise<T>): Promise<T> {
    return this.withLock(projectId, async (tx) => {
      await this.reviewSoon(tx, projectId);
      return change(tx);
    });
  }

  /** Makes the project's incidents, or one agent's, due for a review. */
  async reviewSoon(tx: Transaction, projectId: number, agentId?: number): Promise<void> {
    const scope = { project_id: projectId, ...(agentId !== undefined && { agent_id: agentId }) };
    await tx.update(StoredIncident, { ...scope, review_at: MoreThan(AT_ONCE) }, { review_at: AT_ONCE });
  }

  async findAgent(tx: Transaction, id: number): Promise<(Agent & { project: string }) | undefined> {
    const sql = 'SELECT *, (SELECT name FROM projects WHERE id = project_id) AS project FROM agents WHERE id = $1';
    return (await tx.query<(Agent & { project: string })[]>(sql, [id]))[0];
  }

  open(tx: Transaction, agentId: number, environment: string): Promise<Incident[]> {
    return findIncidents(tx, { where: { agent_id: agentId, environment } });
  }

  async find(tx: Transaction, id: string): Promise<Incident | undefined> {
    return (await findIncidents(tx, { where: { id } }))[0];
  }

  ofAgent(tx: Transaction, agentId: number): Promise<Incident[]> {
    return findIncidents(tx, { where: { agent_id: agentId } });
  }

  sentTo(tx: Transaction, projectId: number, recipient: number): Promise<Incident[]> {
    return findIncidents(tx, { where: { project_id: projectId, told: JsonContains([{ recipient }]) } });
  }

  async projectsDue(now: number): Promise<number[]> {
    const sql = 'SELECT DISTINCT project_id FROM incidents WHERE review_at <= $1';
    return (await this.database.query<{ project_id: number }[]>(sql, [new Date(now)])).map((row) => row.project_id);
  }

  due(tx: Transaction, projectId: number, now: number, limit: number): Promise<Incident[]> {
    const where = { project_id: projectId, review_at: LessThanOrEqual(new Date(now)) };
    return findIncidents(tx, { where, order: { review_at: 'ASC' }, take: limit });
  }

  /** The pages of the open incidents that these episodes belong to, unless their last delivery failed. */
  activePages(tx: Transaction, projectId: number, episodes: readonly Coincidence[]): Promise<ActivePage[]> {
    return tx.query(
      `SELECT episode.agent, episode.environment, told.recipient, told.change,
         CASE WHEN told.change IS NULL THEN incident -> 'verdict' -> 'episode' END AS episode
       FROM json_to_recordset($2) AS episode (agent text, environment text, ordinal integer)
       JOIN agents ON agents.project_id = $1 AND agents.name = episode.agent
       JOIN incidents ON agent_id = agents.id AND incidents.environment = episode.environment
         AND kind = 'drift' AND first_ordinal <= ordinal,
       jsonb_to_recordset(incidents.told) AS told (recipient integer, paged boolean, change jsonb)
       WHERE told.paged AND 'failed' IS DISTINCT FROM (
         SELECT state FROM deliveries WHERE incident_id = incidents.id AND integration_id = told.recipient
           AND page AND state <> 'skipped' ORDER BY position DESC LIMIT 1)`,
      [projectId, JSON.stringify(episodes)],
    );
  }

  async save(tx: Transaction, projectId: number, incident: Incident, reviewAt: number): Promise<void> {
    const { id, agent_id, verdict, kind, first_ordinal, told } = incident;
    const row = { id, project_id: projectId, agent_id, environment: verdict.environment, kind, first_ordinal };
    await tx.upsert(StoredIncident, { ...row, told, review_at: new Date(reviewAt), incident }, ['id']);
  }

  async remove(tx: Transaction, id: string): Promise<void> {
    await tx.delete(StoredIncident, { id });
  }
}
