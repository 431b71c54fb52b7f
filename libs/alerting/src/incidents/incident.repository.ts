import type { Coincidence, NoticeCause, Severity, StoredEpisode, Verdict } from '@agentdrift/contracts';
import { Database, type Transaction } from '@agentdrift/platform';
import type { Agent } from '@agentdrift/runs';
import { Injectable } from '@nestjs/common';

/** `silence` is an agent that sends no runs, and `signals` one whose runs have lost some of their measurements. */
export type IncidentKind = 'drift' | 'silence' | 'signals';

/** The `alerts` topic's number among recipients. The others are integrations' ids. */
export const TOPIC = 0;

/** The worst severity of each kind of change in an episode. */
export type ChangeKinds = Record<string, Severity>;

/** One who has been sent an incident's notices: an integration, or the topic. */
export interface Told {
  recipient: number;
  paged: boolean;
  /** Set while a coinciding incident's page stands for this one's. Once that is gone, `until` says when this pages. */
  group?: { until: number | null };
  /** What its latest page was about, or what a group holds back. Missing in incidents from before it was kept. */
  change?: ChangeKinds;
  /** The cause of an alert that a silence caught while it waited to be sent. It is sent anew after the silence. */
  owed?: NoticeCause;
}

/** Something that people are to hear of, from its opening to its end. It is deleted when it ends. */
export interface Incident {
  id: string;
  kind: IncidentKind;
  agent_id: number;
  opened_at: string;
  /** The latest that showed it open. */
  verdict: Verdict;
  /** The ordinal of the episode that opened it. */
  first_ordinal: number | null;
  /** The last alert that went to every recipient. `subject` is its episode's id; `at` is in Unix milliseconds. */
  alerted: { subject: string; count: number; at: number; pageworthy: boolean } | null;
  told: Told[];
  /** The silence that the delivery log already shows as holding it back. */
  silenced_by: string | null;
}

export const severityOfIncident = ({ kind, verdict }: Incident): Severity =>
  kind === 'drift' ? verdict.episode!.severity : kind === 'silence' ? 'high' : 'low';

/** Another incident's page, which has been delivered or still can be. */
export interface StandingPage {
  agent: string;
  environment: string;
  recipient: number;
  change: ChangeKinds | null;
  /** The incident's episode, where `change` was not kept. */
  episode: StoredEpisode | null;
}

const incidentsOf = (rows: { incident: Incident }[]): Incident[] => rows.map(({ incident }) => incident);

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

  /** For a change to who should hear of what: every open incident is reviewed after it. */
  reconfigure<T>(projectId: number, change: (tx: Transaction) => Promise<T>): Promise<T> {
    return this.withLock(projectId, async (tx) => {
      await this.reviewSoon(tx, projectId);
      return change(tx);
    });
  }

  async reviewSoon(tx: Transaction, projectId: number, agentId?: number): Promise<void> {
    await tx.query(
      `UPDATE incidents SET review_at = 'epoch'
       WHERE project_id = $1 AND review_at > 'epoch' AND ($2::integer IS NULL OR agent_id = $2)`,
      [projectId, agentId],
    );
  }

  /** The stored copy of a verdict, which an erasure may have changed since the verdict was published. */
  async asStored(tx: Transaction, projectId: number, verdict: Verdict): Promise<Verdict> {
    const sql =
      'SELECT verdict FROM verdicts JOIN agents ON id = agent_id WHERE project_id = $1 AND name = $2 AND sequence = $3';
    return (
      (await tx.query<{ verdict: Verdict }[]>(sql, [projectId, verdict.agent, verdict.sequence]))[0]?.verdict ?? verdict
    );
  }

  /** The agent's stored verdicts that the topic has not brought yet, oldest first. */
  async unheard(tx: Transaction, agentId: number): Promise<Verdict[]> {
    const rows = await tx.query<{ verdict: Verdict }[]>(
      `SELECT verdict FROM verdicts JOIN alert_cursors USING (agent_id)
       WHERE agent_id = $1 AND verdicts.sequence > alert_cursors.sequence ORDER BY verdicts.sequence`,
      [agentId],
    );
    return rows.map(({ verdict }) => verdict);
  }

  async agent(tx: Transaction, id: number): Promise<(Agent & { project: string }) | undefined> {
    const sql = 'SELECT *, (SELECT name FROM projects WHERE id = project_id) AS project FROM agents WHERE id = $1';
    return (await tx.query<(Agent & { project: string })[]>(sql, [id]))[0];
  }

  async open(tx: Transaction, agentId: number, environment: string): Promise<Incident[]> {
    const sql = 'SELECT incident FROM incidents WHERE agent_id = $1 AND environment = $2';
    return incidentsOf(await tx.query(sql, [agentId, environment]));
  }

  async find(tx: Transaction, id: string): Promise<Incident | undefined> {
    return incidentsOf(await tx.query('SELECT incident FROM incidents WHERE id = $1', [id]))[0];
  }

  async ofAgent(tx: Transaction, agentId: number): Promise<Incident[]> {
    return incidentsOf(await tx.query('SELECT incident FROM incidents WHERE agent_id = $1', [agentId]));
  }

  async toldTo(tx: Transaction, projectId: number, recipient: number): Promise<Incident[]> {
    const sql = 'SELECT incident FROM incidents WHERE project_id = $1 AND told @> $2';
    return incidentsOf(await tx.query(sql, [projectId, JSON.stringify([{ recipient }])]));
  }

  async projectsDue(now: number): Promise<number[]> {
    const sql = 'SELECT DISTINCT project_id FROM incidents WHERE review_at <= $1';
    return (await this.database.query<{ project_id: number }[]>(sql, [new Date(now)])).map((row) => row.project_id);
  }

  async due(tx: Transaction, projectId: number, now: number, limit: number): Promise<Incident[]> {
    const sql = 'SELECT incident FROM incidents WHERE project_id = $1 AND review_at <= $2 ORDER BY review_at LIMIT $3';
    return incidentsOf(await tx.query(sql, [projectId, new Date(now), limit]));
  }

  /** The pages of the open incidents that these episodes belong to, unless their last delivery failed. */
  standingPages(tx: Transaction, projectId: number, episodes: readonly Coincidence[]): Promise<StandingPage[]> {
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
    const changing = [JSON.stringify(told), new Date(reviewAt), JSON.stringify(incident)];
    await tx.query(
      `INSERT INTO incidents (id, project_id, agent_id, environment, kind, first_ordinal, told, review_at, incident)
       VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) ON CONFLICT (id) DO UPDATE SET (told, review_at, incident) = ($7, $8, $9)`,
      [id, projectId, agent_id, verdict.environment, kind, first_ordinal, ...changing],
    );
  }

  async remove(tx: Transaction, id: string): Promise<void> {
    await tx.query('DELETE FROM incidents WHERE id = $1', [id]);
  }
}
