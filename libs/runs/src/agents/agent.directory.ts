import { type AgentSettings, LIMITS, settingsOf } from '@agentdrift/contracts';
import { Database, type Transaction } from '@agentdrift/platform';
import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { Environment } from './environment.entity.js';

/** How long a replica may go on using an agent's old settings. */
const CACHE_MS = 2000;

export interface KnownAgent {
  id: number;
  settings: AgentSettings;
  /** Those that are not archived. */
  environmentIds: Map<string, number>;
}

interface AgentRow {
  id: number;
  name: string;
  settings: Record<string, unknown>;
  environments: [string, number][] | null;
}

export const TOO_MANY_AGENTS = `the project already has ${LIMITS.agentsPerProject} agents; keep ids out of agent names`;

/** Finds agents and their environments by name on the path of every run, and creates them on first sight. */
@Injectable()
export class AgentDirectory {
  private readonly cache = new LRUCache<string, KnownAgent>({ max: 2 * LIMITS.agentsPerProject, ttl: CACHE_MS });

  constructor(private readonly database: Database) {}

  /** A name is missing from the result only when it is new and the project has reached its limit of agents. */
  async findOrCreate(projectId: number, names: Iterable<string>): Promise<Map<string, KnownAgent>> {
    const found = new Map<string, KnownAgent>();
    const uncached: string[] = [];
    for (const name of new Set(names)) {
      const agent = this.cache.get(`${projectId}/${name}`);
      if (agent) found.set(name, agent);
      else uncached.push(name);
    }
    const unknown = await this.load(projectId, uncached, found);
    if (unknown.length > 0) {
      await this.database.query(
        `INSERT INTO agents (project_id, name) SELECT $1, name FROM unnest($2::text[]) AS name ORDER BY name
         LIMIT greatest(0, $3 - (SELECT count(*) FROM agents WHERE project_id = $1)) ON CONFLICT DO NOTHING`,
        [projectId, unknown, LIMITS.agentsPerProject],
      );
      await this.load(projectId, unknown, found);
    }
    return found;
  }

  /** Creates the environment, or takes it out of the archive. The caller has checked the agent's limit of environments. */
  async openEnvironment(agentId: number, name: string, tx: Transaction = this.database.manager): Promise<number> {
    const [{ id }] = await tx.query<[{ id: number }]>(
      `INSERT INTO environments (agent_id, name, placed_at) VALUES ($1, $2, now())
       ON CONFLICT (agent_id, name) DO UPDATE SET archived = false, placed_at = now() RETURNING id`,
      [agentId, name],
    );
    return id;
  }

  async archiveEnvironment(tx: Transaction, id: number): Promise<void> {
    await tx.update(Environment, id, { archived: true });
  }

  forget(projectId: number, name: string): void {
    this.cache.delete(`${projectId}/${name}`);
  }

  /** Adds the agents that exist to `found`, and gives the other names. */
  private async load(projectId: number, names: string[], found: Map<string, KnownAgent>): Promise<string[]> {
    if (names.length === 0) return [];
    const rows = await this.database.query<AgentRow[]>(
      `SELECT id, name, settings,
         (SELECT json_agg(json_build_array(name, id)) FROM environments WHERE agent_id = agents.id AND NOT archived) AS environments
       FROM agents WHERE project_id = $1 AND name = ANY($2)`,
      [projectId, names],
    );
    for (const row of rows) {
      const agent = { id: row.id, settings: settingsOf(row), environmentIds: new Map(row.environments) };
      this.cache.set(`${projectId}/${row.name}`, agent);
      found.set(row.name, agent);
    }
    return names.filter((name) => !found.has(name));
  }
}
