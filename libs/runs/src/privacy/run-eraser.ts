import { type Label, labelKey } from '@agentdrift/engine';
import { Database, ROWS_PER_DELETE, type Transaction } from '@agentdrift/platform';
import { type Cursor, DataOwners, erasedId, type Erasure, ErasureRepository } from '@agentdrift/privacy';
import { storableName } from '@agentdrift/traces';
import { Injectable } from '@nestjs/common';
import { Agent } from '../agents/agent.entity.js';
import { AgentRepository } from '../agents/agent.repository.js';
import { Arrival } from '../storage/arrival.entity.js';
import { type RunFilter, RunStore, type StoredRun } from '../storage/run-store.js';
import { RunRepository } from '../storage/run.repository.js';

const RUNS_SEARCHED_AT_ONCE = 10_000;

/** Each version and metadata value of the runs, once. */
function labelsOf(runs: readonly StoredRun[]): Label[] {
  const labels = runs.flatMap(({ fingerprint }) =>
    (['versions', 'metadata'] as const).flatMap((source) =>
      Object.entries(fingerprint[source]).map(([field, value]) => ({ source, field, value })),
    ),
  );
  return [...new Map(labels.map((label) => [labelKey(label), label])).values()];
}

/** A run is erased if it matches any of these. */
function filtersOf({ subject, hash }: Erasure): RunFilter[] {
  const [field, id] = erasedId(subject) ?? [];
  const filters: RunFilter[] = field ? [{ [field]: id, hash }] : [];
  if (subject.kind === 'metadata')
    filters.push({ metadata: { [storableName(subject.key)]: storableName(subject.value) }, hash });
  return filters;
}

/** Erases runs and agents. Each method does one batch, and gives the cursor of the next, or undefined after the last. */
@Injectable()
export class RunEraser {
  constructor(
    private readonly database: Database,
    private readonly agents: AgentRepository,
    private readonly store: RunStore,
    private readonly runs: RunRepository,
    private readonly erasures: ErasureRepository,
    private readonly owners: DataOwners,
  ) {}

  /** Finds the runs whose bodies have expired. */
  async searchRuns(erasure: Erasure, after: Cursor): Promise<Cursor | undefined> {
    const scan = { afterId: String(after ?? ''), limit: RUNS_SEARCHED_AT_ONCE, anyOf: filtersOf(erasure) };
    const { runIds, lastId } = await this.store.scan(erasure.projectId, scan);
    await this.erasures.addRuns(erasure, runIds);
    return lastId;
  }

  /** The runs leave their summaries too, at their agents' next looks. */
  async purgeRuns(erasure: Erasure, after: Cursor): Promise<Cursor | undefined> {
    const runIds = await this.erasures.targets(erasure, 'runs', after);
    if (runIds.length === 0) return undefined;
    await this.database.transaction(async (tx) => {
      const erased = await this.runs.erase(tx, erasure.projectId, runIds);
      await this.eraseElsewhere(tx, erasure, runIds);
      await this.erasures.noteDeleted(tx, erasure, erased.length, labelsOf(erased));
    });
    return runIds.at(-1);
  }

  /** An agent is deleted after its runs, and foreign keys delete the rest of its data with it. */
  async purgeAgents(erasure: Erasure): Promise<Cursor | undefined> {
    const { projectId, subject } = erasure;
    const agent = await this.database.manager.findOne(Agent, {
      where: { project_id: projectId, ...(subject.kind === 'agent' && { name: subject.agent }) },
      order: { name: 'ASC' },
    });
    if (!agent) return undefined;
    const runIds = await this.someRunsOf(agent);
    await this.database.transaction(async (tx) => {
      if (runIds.length === 0) return this.deleteAgent(tx, agent);
      // Its summaries go with it, so no change is queued for them.
      await this.store.lock(tx, projectId, runIds);
      await this.store.remove(tx, projectId, runIds);
      await this.eraseElsewhere(tx, erasure, runIds);
      await this.erasures.noteDeleted(tx, erasure, runIds.length);
    });
    return null;
  }

  /** Gives the id of the newest arrival that was waiting when it was first asked, until the detector has taken them all. */
  async pendingArrivals(projectId: number, newest: Cursor): Promise<Cursor | undefined> {
    const [{ id }] = await this.database.query<[{ id: number | null }]>(
      `SELECT max(arrivals.id) AS id FROM arrivals JOIN agents ON agents.id = agent_id
       WHERE project_id = $1 AND ($2::bigint IS NULL OR arrivals.id <= $2)`,
      [projectId, newest],
    );
    return id ?? undefined;
  }

  private async someRunsOf(agent: Agent): Promise<string[]> {
    const all = await this.agents.environments(agent);
    const withRuns = await this.store.earliestStarts(all.map(({ id }) => id));
    const environments = all.filter(({ id }) => withRuns.has(id)).slice(0, 1);
    const runs = await this.store.list({ environments, order: 'oldest', limit: ROWS_PER_DELETE });
    return runs.map(({ fingerprint }) => fingerprint.run_id);
  }

  private async eraseElsewhere(tx: Transaction, { projectId }: Erasure, runIds: readonly string[]): Promise<void> {
    for (const owner of this.owners.all) await owner.eraseRuns?.(tx, projectId, runIds);
  }

  private async deleteAgent(tx: Transaction, { id, project_id }: Agent): Promise<void> {
    for (const owner of this.owners.all) await owner.beforeErasingAgent?.(tx, project_id, id);
    await tx.delete(Agent, id);
    await tx.delete(Arrival, { agent_id: id });
  }
}
