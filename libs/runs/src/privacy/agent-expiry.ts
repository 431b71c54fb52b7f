import { Database, type Drain, type Transaction } from '@agentdrift/platform';
import { DataOwners } from '@agentdrift/privacy';
import { Injectable } from '@nestjs/common';
import { Agent } from '../agents/agent.entity.js';

const CHECKED_AT_ONCE = 100;
/** The SQLSTATE on which a removal is left to the next sweep. */
const LOCK_TIMEOUT = '55P03';

// In both, $1 is the project, and $2 the time before which they were created.
const EMPTY_ENVIRONMENTS = `
  SELECT id FROM environments WHERE agent_id IN (SELECT id FROM agents WHERE project_id = $1) AND created_at < $2 AND runs = 0
    AND NOT EXISTS (SELECT FROM arrivals WHERE agent_id = environments.agent_id AND environment_id = environments.id)`;
const EMPTY_AGENTS = `
  SELECT id FROM agents WHERE project_id = $1 AND created_at < $2 AND settings::text = '{}'
    AND NOT EXISTS (SELECT FROM environments WHERE agent_id = agents.id)`;

const idsOf = async (rows: Promise<{ id: number }[]>): Promise<number[]> => (await rows).map(({ id }) => id);

/** Removes the environments and agents that have no runs left, unless a person has set them up or a feature needs them. */
@Injectable()
export class AgentExpiry {
  constructor(
    private readonly database: Database,
    private readonly owners: DataOwners,
  ) {}

  async removeUnused(projectId: number, createdBefore: Date, drain: Drain): Promise<void> {
    const scope = [projectId, createdBefore];
    await drain(this.byPage(EMPTY_ENVIRONMENTS, scope, (ids) => this.removeEnvironments(scope, ids)));
    await drain(this.byPage(EMPTY_AGENTS, scope, (ids) => this.removeAgents(scope, ids)));
  }

  private byPage(query: string, scope: unknown[], remove: (ids: number[]) => Promise<void>): () => Promise<boolean> {
    let after = 0;
    return async () => {
      const sql = `${query} AND id > $3 ORDER BY id LIMIT ${CHECKED_AT_ONCE}`;
      const ids = await idsOf(this.database.query(sql, [...scope, after]));
      if (ids.length > 0) await remove(ids);
      after = ids.at(-1) ?? after;
      return ids.length === CHECKED_AT_ONCE;
    };
  }

  /** Their agents' statuses are then worked out again. */
  private async removeEnvironments(scope: unknown[], ids: number[]): Promise<void> {
    if ((await this.unused(this.database.manager, 'environmentsInUse', ids)).length === 0) return;
    const removal = this.database.transaction(async (tx) => {
      // No foreign key guards a run that is being stored just now, so inserts are held off, for a moment at most.
      await tx.query(`SET LOCAL lock_timeout = '250ms'; LOCK arrivals IN SHARE MODE`);
      const empty = await this.lock(tx, EMPTY_ENVIRONMENTS, scope, ids);
      await tx.query(
        `WITH removed AS (DELETE FROM environments WHERE id = ANY($1) RETURNING agent_id)
         UPDATE agents SET look_wanted_at = now() WHERE id IN (SELECT agent_id FROM removed)`,
        [await this.unused(tx, 'environmentsInUse', empty)],
      );
    });
    await removal.catch((error: { code?: string }) =>
      error.code === LOCK_TIMEOUT ? undefined : Promise.reject(error),
    );
  }

  private removeAgents(scope: unknown[], ids: number[]): Promise<void> {
    return this.database.transaction(async (tx) => {
      const unused = await this.unused(tx, 'agentsInUse', await this.lock(tx, EMPTY_AGENTS, scope, ids));
      if (unused.length > 0) await tx.delete(Agent, unused);
    });
  }

  /** Locks those that still match, so that no feature can add a row for one between its answer and the deletion. */
  private lock(tx: Transaction, query: string, scope: unknown[], ids: number[]): Promise<number[]> {
    return idsOf(tx.query(`${query} AND id = ANY($3) FOR UPDATE SKIP LOCKED`, [...scope, ids]));
  }

  private async unused(tx: Transaction, ask: 'environmentsInUse' | 'agentsInUse', ids: number[]): Promise<number[]> {
    const unused = new Set(ids);
    for (const owner of this.owners.all) for (const id of (await owner[ask]?.(tx, ids)) ?? []) unused.delete(id);
    return [...unused];
  }
}
