import type { Label } from '@agentdrift/engine';
import { Database, ROWS_PER_DELETE, textArray, type Transaction } from '@agentdrift/platform';
import { type Cursor, DataOwners, erasedId, type Erasure, ErasureRepository } from '@agentdrift/privacy';
import { storableName } from '@agentdrift/traces';
import { Injectable } from '@nestjs/common';
import { Agent } from '../agents/agent.entity.js';
import { POSITION } from '../storage/packed-fingerprint.js';
import { conditions, type RunFilter } from '../storage/run-query.js';
import { recordArrivals, RUN_COLUMNS } from '../storage/run.repository.js';

const RUNS_SEARCHED_AT_ONCE = 10_000;

const ERASE_RUNS = `
  WITH erased AS (DELETE FROM runs WHERE project_id = $1 AND run_id = ANY($2::text[]) RETURNING *),
  announced AS (${recordArrivals(`SELECT ${RUN_COLUMNS}, 'removed' AS kind, -1 AS new_runs FROM erased`)}),
  labels AS (
    SELECT DISTINCT source, key AS field, value
    FROM erased, (VALUES ('versions', ${POSITION.versions}), ('metadata', ${POSITION.metadata})) AS sources (source, place),
      json_each_text(fingerprint::json -> place))
  SELECT count(*) AS runs, (SELECT coalesce(json_agg(labels), '[]') FROM labels) AS labels FROM erased`;

const ERASE_RUNS_OF_AGENT = `
  WITH erased AS (
    DELETE FROM runs WHERE ctid = ANY(ARRAY(
      SELECT ctid FROM runs WHERE environment_id = ANY(ARRAY(SELECT id FROM environments WHERE agent_id = $1))
      LIMIT ${ROWS_PER_DELETE})) RETURNING run_id)
  SELECT run_id FROM erased`;

/** A run is erased if it matches any of these, each of which is one condition. */
function filtersOf({ subject }: Erasure): Partial<RunFilter>[] {
  const [field, id] = erasedId(subject) ?? [];
  const filters: Partial<RunFilter>[] = field ? [{ [field]: id }] : [];
  if (subject.kind === 'metadata')
    filters.push({ metadata: { [storableName(subject.key)]: storableName(subject.value) } });
  return filters;
}

/** Erases runs and agents. Each method does one batch, and gives the cursor of the next, or undefined after the last. */
@Injectable()
export class RunEraser {
  constructor(
    private readonly database: Database,
    private readonly erasures: ErasureRepository,
    private readonly owners: DataOwners,
  ) {}

  /** Finds the runs whose bodies have expired. */
  async searchRuns(erasure: Erasure, after: Cursor): Promise<Cursor | undefined> {
    const parameters: unknown[] = [erasure.projectId, after ?? ''];
    const matches = filtersOf(erasure).flatMap((filter) =>
      conditions({ ...filter, order: 'oldest', hash: erasure.hash }, (value) => `$${parameters.push(value)}`),
    );
    const [{ last, found }] = await this.database.query<[{ last: string | null; found: string[] | null }]>(
      `SELECT max(run_id) AS last, array_agg(run_id) FILTER (WHERE ${matches.join(' OR ')}) AS found
       FROM (SELECT * FROM runs WHERE project_id = $1 AND run_id > $2 ORDER BY run_id LIMIT ${RUNS_SEARCHED_AT_ONCE}) AS page`,
      parameters,
    );
    await this.erasures.addRuns(erasure, found ?? []);
    return last ?? undefined;
  }

  /** The runs leave their summaries too, at their agents' next looks. */
  async purgeRuns(erasure: Erasure, after: Cursor): Promise<Cursor | undefined> {
    const runIds = await this.erasures.targets(erasure, 'runs', after);
    if (runIds.length === 0) return undefined;
    await this.database.transaction(async (tx) => {
      const [{ runs, labels }] = await tx.query<[{ runs: number; labels: Label[] }]>(ERASE_RUNS, [
        erasure.projectId,
        textArray(runIds),
      ]);
      await this.eraseElsewhere(tx, erasure, runIds);
      await this.erasures.noteDeleted(tx, erasure, runs, labels);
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
    await this.database.transaction(async (tx) => {
      const runIds = (await tx.query<{ run_id: string }[]>(ERASE_RUNS_OF_AGENT, [agent.id])).map((run) => run.run_id);
      if (runIds.length === 0) return this.deleteAgent(tx, agent);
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

  private async eraseElsewhere(tx: Transaction, { projectId }: Erasure, runIds: readonly string[]): Promise<void> {
    for (const owner of this.owners.all) await owner.eraseRuns?.(tx, projectId, runIds);
  }

  private async deleteAgent(tx: Transaction, { id, project_id }: Agent): Promise<void> {
    for (const owner of this.owners.all) await owner.beforeErasingAgent?.(tx, project_id, id);
    await tx.delete(Agent, id);
    await tx.query('DELETE FROM arrivals WHERE agent_id = $1', [id]);
  }
}
