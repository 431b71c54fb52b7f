import { type AgentsQuery, DRIFT_STATUSES, type DriftStatus } from '@agentdrift/contracts';
import { Database, type Transaction } from '@agentdrift/platform';
import { Injectable } from '@nestjs/common';
import { IS_HELD } from '../storage/arrival.repository.js';
import { Agent } from './agent.entity.js';
import { Environment, type EnvironmentRef } from './environment.entity.js';

export type ListedAgent = Pick<Agent, 'id' | 'name' | 'settings' | 'judgement' | 'runs' | 'last_run_at'> & {
  pending_runs: number;
};

export type AgentEnvironment = Readonly<Environment & EnvironmentRef>;
export type LockedAgent = Agent & { project: string };

const STATUS_RANK = `array_position(ARRAY['${DRIFT_STATUSES.join("', '")}'], status)`;
const MATCHING = `project_id = $1 AND strpos(lower(name COLLATE "default"), lower($2)) > 0`;

const CHANGEABLE = [
  'settings',
  'last_run_at',
  'status',
  'score',
  'judgement',
  'look_wanted_at',
  'next_look_at',
  'busy_until',
] as const;

const CHANGEABLE_OF_ENVIRONMENT = [
  'runs',
  'last_run_at',
  'last_ended_at',
  'last_received_at',
  'upload_pause_ms',
  'backlog_found_at',
  'judgement',
  'live',
  'needs_rebuild',
] as const;

@Injectable()
export class AgentRepository {
  constructor(private readonly database: Database) {}

  find(projectId: number, name: string): Promise<Agent | null> {
    return this.database.manager.findOneBy(Agent, { project_id: projectId, name });
  }

  /** Worst first. */
  list(projectId: number, query: AgentsQuery): Promise<ListedAgent[]> {
    return this.database.query<ListedAgent[]>(
      `SELECT id, name, settings, judgement, last_run_at, runs + coalesce(pending, 0) AS runs, coalesce(pending, 0) AS pending_runs
       FROM agents LEFT JOIN (SELECT agent_id AS id, sum(run_delta) AS pending FROM arrivals GROUP BY 1) AS waiting USING (id)
       WHERE ${MATCHING} AND ($3::text IS NULL OR status = $3)
       ORDER BY ${STATUS_RANK} DESC, score DESC, name LIMIT $4 OFFSET $5`,
      [projectId, query.search ?? '', query.status, query.limit, query.offset],
    );
  }

  async countByStatus(projectId: number, search = ''): Promise<Record<DriftStatus, number>> {
    const rows = await this.database.query<{ status: DriftStatus; agents: number }[]>(
      `SELECT status, count(*) AS agents FROM agents WHERE ${MATCHING} GROUP BY status`,
      [projectId, search],
    );
    const counts = { unknown: 0, stable: 0, warn: 0, drift: 0 };
    for (const { status, agents } of rows) counts[status] = agents;
    return counts;
  }

  countByProjectAndStatus(): Promise<{ project: string; status: DriftStatus; count: number }[]> {
    return this.database.query(
      `SELECT projects.name AS project, status, count(*)
       FROM agents JOIN projects ON projects.id = project_id GROUP BY 1, 2`,
    );
  }

  /** Of agents with the same status, the busiest come first. */
  worstOfAllProjects(limit: number): Promise<{ project: string; agent: string; status: DriftStatus; score: number }[]> {
    return this.database.query(
      `SELECT projects.name AS project, agents.name AS agent, status, score
       FROM agents JOIN projects ON projects.id = project_id ORDER BY ${STATUS_RANK} DESC, runs DESC LIMIT $1`,
      [limit],
    );
  }

  environmentsOfProject(projectId: number): Promise<EnvironmentRef[]> {
    return this.database.query(
      `SELECT environments.id, environments.name, agents.name AS agent
       FROM environments JOIN agents ON agents.id = agent_id WHERE project_id = $1 ORDER BY agent, environments.name`,
      [projectId],
    );
  }

  async environments(
    agent: Pick<Agent, 'id' | 'name'>,
    tx: Transaction = this.database.manager,
  ): Promise<AgentEnvironment[]> {
    const environments = await tx.find(Environment, { where: { agent_id: agent.id }, order: { id: 'ASC' } });
    return environments.map((environment) => Object.assign(environment, { agent: agent.name }));
  }

  async environment(
    agent: Pick<Agent, 'id' | 'name'>,
    name: string,
    tx: Transaction,
  ): Promise<AgentEnvironment | undefined> {
    const environment = await tx.findOneBy(Environment, { agent_id: agent.id, name });
    return environment ? Object.assign(environment, { agent: agent.name }) : undefined;
  }

  /** Leaves out the archived ones, of which there may be thousands, unless they have work waiting. */
  async watchedEnvironments(agent: Pick<Agent, 'id' | 'name'>, tx: Transaction): Promise<AgentEnvironment[]> {
    const environments = await tx.query<Environment[]>(
      `SELECT * FROM environments WHERE agent_id = $1
         AND (NOT archived OR needs_rebuild OR id IN (SELECT environment_id FROM arrivals WHERE agent_id = $1)) ORDER BY id`,
      [agent.id],
    );
    return environments.map((environment) => Object.assign(environment, { agent: agent.name }));
  }

  /**
   * Runs `work` in a transaction that holds the agent's lock, under which its summaries, watch and episodes change.
   * Gives undefined if the agent is gone or, with `skip`, if another has the lock.
   */
  withLock<T>(
    id: number,
    whenTaken: 'wait' | 'skip',
    work: (tx: Transaction, agent: LockedAgent) => Promise<T>,
  ): Promise<T | undefined> {
    return this.database.transaction(async (tx) => {
      const [agent] = await tx.query<LockedAgent[]>(
        `SELECT *, (SELECT name FROM projects WHERE id = project_id) AS project FROM agents WHERE id = $1
         FOR NO KEY UPDATE ${whenTaken === 'skip' ? 'SKIP LOCKED' : ''}`,
        [id],
      );
      return agent && work(tx, agent);
    });
  }

  /** Its count of runs is taken from its stored environments, archived ones included, so save those first. */
  async save(tx: Transaction, agent: Agent): Promise<void> {
    await tx.update(Agent, agent.id, {
      ...Object.fromEntries(CHANGEABLE.map((column) => [column, agent[column]])),
      runs: () => '(SELECT coalesce(sum(runs), 0) FROM environments WHERE agent_id = agents.id)',
    });
  }

  /** Takes the number of the agent's next verdict. The caller holds the agent's lock. */
  async nextVerdictSequence(tx: Transaction, id: number): Promise<number> {
    await tx.increment(Agent, { id }, 'verdict_sequence', 1);
    return (await tx.findOneByOrFail(Agent, { id })).verdict_sequence;
  }

  async saveEnvironment(tx: Transaction, environment: Environment): Promise<void> {
    const changes = Object.fromEntries(CHANGEABLE_OF_ENVIRONMENT.map((column) => [column, environment[column]]));
    await tx.update(Environment, environment.id, changes);
  }

  /** Agents with something to look at whose turn has come: those with the fewest waiting runs first, as they are quick. */
  async due(limit: number, busyPauseMs: number): Promise<number[]> {
    const rows = await this.database.query<{ id: number }[]>(
      // The recursion steps through the index from one agent to the next, past however many arrivals each has.
      `WITH RECURSIVE queued (id) AS (
         SELECT min(agent_id) FROM arrivals UNION ALL
         SELECT (SELECT min(agent_id) FROM arrivals WHERE agent_id > queued.id) FROM queued WHERE id IS NOT NULL),
       due AS MATERIALIZED (
         SELECT id, next_look_at, look_wanted_at FROM agents
         WHERE id IN (SELECT id FROM queued UNION SELECT id FROM agents WHERE look_wanted_at <= now())
           AND next_look_at <= now() AND least(busy_until, next_look_at + $2 * interval '1 ms') <= now())
       SELECT id FROM due, LATERAL (
         SELECT coalesce(sum(abs(run_delta)), 0) AS runs, bool_and(${IS_HELD}) AS held
         FROM (SELECT * FROM arrivals WHERE agent_id = due.id ORDER BY arrivals.id LIMIT 200) AS oldest) AS waiting
       WHERE look_wanted_at <= now() OR NOT held
       ORDER BY next_look_at + least(waiting.runs, 1000) * interval '10 ms' + (waiting.runs = 0)::integer * interval '5 minutes'
       LIMIT $1`,
      [limit, busyPauseMs],
    );
    return rows.map(({ id }) => id);
  }

  /** Passes over an agent that is locked, so it never waits for a look that is under way. */
  async requestLooks(agentIds: readonly number[]): Promise<void> {
    await this.database.query(
      `UPDATE agents SET look_wanted_at = now()
       WHERE id IN (SELECT id FROM agents WHERE id = ANY($1) FOR NO KEY UPDATE SKIP LOCKED)`,
      [agentIds],
    );
  }
}
