import { Database, textArray, type Transaction } from '@agentdrift/platform';
import { Injectable } from '@nestjs/common';
import { Any } from 'typeorm';
import type { EnvironmentRef } from '../../agents/environment.entity.js';
import type { PagedQuery, ExpiryBatch, RunQuery, RunScan, RunStore, StoredRun } from '../run-store.js';
import { microseconds } from '../stored-fingerprint.js';
import { pagedRows } from './paged-rows.js';
import { addingTo, filterConditions, queryConditions } from './run-conditions.js';
import { columnArrays, COLUMNS, runOf, type SelectedRow, SENT_RUNS } from './run-rows.js';
import { RunRow } from './run.entity.js';

// Inserts and locks both take their rows in the order of `run_id`, so that overlapping batches cannot deadlock.
const INSERT = `
  WITH inserted AS (
    INSERT INTO runs (project_id, ${COLUMNS}) SELECT $1, * FROM (${SENT_RUNS}) AS sent ORDER BY run_id COLLATE "C"
    ON CONFLICT DO NOTHING RETURNING run_id)
  SELECT json_agg(run_id) AS ids FROM inserted`;

const byIds = (locking: string): string => `
  SELECT found.*, environments.name, agents.name AS agent
  FROM (SELECT ${COLUMNS} FROM runs WHERE project_id = $1 AND run_id = ANY($2::text[]) ${locking}) AS found
  JOIN environments ON environments.id = environment_id JOIN agents ON agents.id = agent_id`;

const REPLACE = `
  UPDATE runs SET (${COLUMNS}) = ROW(sent.*) FROM (${SENT_RUNS}) AS sent
  WHERE project_id = $1 AND runs.run_id = ANY($2::text[]) AND runs.run_id = sent.run_id COLLATE "C"`;

const EXPIRE = `
  DELETE FROM runs WHERE ctid = ANY(ARRAY(
    SELECT ctid FROM runs WHERE environment_id = $1 AND started_us >= $2 AND started_us < $3 AND arrived_at < $4
    ORDER BY started_us LIMIT $5 FOR UPDATE SKIP LOCKED))
  RETURNING started_us`;

type NamedRow = SelectedRow & Omit<EnvironmentRef, 'id'>;

function runsOf(rows: readonly SelectedRow[], environments: readonly EnvironmentRef[]): StoredRun[] {
  const byId = new Map(environments.map((environment) => [environment.id, environment]));
  return rows.map((row) => runOf(row, byId.get(row.environment_id)!));
}

/** Runs as rows of the table `runs`. */
@Injectable()
export class PostgresRunStore implements RunStore {
  constructor(private readonly database: Database) {}

  async insert(tx: Transaction, projectId: number, runs: readonly StoredRun[]): Promise<Set<string>> {
    const [{ ids }] = await tx.query<[{ ids: string[] | null }]>(INSERT, [projectId, ...columnArrays(runs)]);
    return new Set(ids);
  }

  async lock(tx: Transaction, projectId: number, runIds: readonly string[]): Promise<StoredRun[]> {
    const rows = await tx.query<NamedRow[]>(byIds('ORDER BY run_id FOR UPDATE'), [projectId, textArray(runIds)]);
    return rows.map((row) => runOf(row, row));
  }

  async replace(tx: Transaction, projectId: number, runs: readonly StoredRun[]): Promise<void> {
    await tx.query(REPLACE, [projectId, ...columnArrays(runs)]);
  }

  async remove(tx: Transaction, projectId: number, runIds: readonly string[]): Promise<void> {
    await tx.delete(RunRow, { project_id: projectId, run_id: Any([...runIds]) });
  }

  async expire(tx: Transaction, { environmentId, arrivedBefore, from, to, limit }: ExpiryBatch): Promise<number[]> {
    const parameters = [environmentId, microseconds(from), microseconds(to), arrivedBefore, limit];
    const [rows] = await tx.query<[Pick<RunRow, 'started_us'>[]]>(EXPIRE, parameters);
    return rows.map(({ started_us }) => started_us / 1000);
  }

  async get(projectId: number, runIds: readonly string[]): Promise<StoredRun[]> {
    const rows = await this.database.query<NamedRow[]>(byIds(''), [projectId, textArray(runIds)]);
    return rows.map((row) => runOf(row, row));
  }

  async arrivalTimes(projectId: number, runIds: readonly string[]): Promise<Map<string, Date>> {
    const rows = await this.database.manager.find(RunRow, {
      select: { run_id: true, arrived_at: true },
      where: { project_id: projectId, run_id: Any([...runIds]) },
    });
    return new Map(rows.map(({ run_id, arrived_at }) => [run_id, arrived_at]));
  }

  async earliestStarts(environmentIds: readonly number[]): Promise<Map<number, number>> {
    const rows = await this.database.query<{ id: number; started_us: number }[]>(
      `SELECT id, started_us FROM unnest($1::integer[]) AS id,
         LATERAL (SELECT started_us FROM runs WHERE environment_id = id ORDER BY started_us LIMIT 1) AS earliest`,
      [environmentIds],
    );
    return new Map(rows.map(({ id, started_us }) => [id, started_us / 1000]));
  }

  async list(query: RunQuery, tx: Transaction = this.database.manager): Promise<StoredRun[]> {
    const { environments, limit, offset = 0 } = query;
    if (environments.length === 0) return [];
    const parameters: unknown[] = [];
    const parameter = addingTo(parameters);
    const direction = query.order === 'newest' ? 'DESC' : 'ASC';
    const order = `ORDER BY started_us ${direction}, run_id ${direction}`;
    const shared = queryConditions(query, parameter);
    // The index is in order only within an environment, so each is read apart and the results are merged.
    const branches = environments.map(({ id }) => {
      const where = [`environment_id = ${parameter(id)}`, ...shared].join(' AND ');
      return `(SELECT * FROM runs WHERE ${where} ${order} LIMIT ${parameter(limit + offset)})`;
    });
    const rows = await tx.query<SelectedRow[]>(
      `SELECT ${COLUMNS} FROM (${branches.join(' UNION ALL ')}) AS runs
       ${order} LIMIT ${parameter(limit)} OFFSET ${parameter(offset)}`,
      parameters,
    );
    return runsOf(rows, environments);
  }

  async *pages(query: PagedQuery, tx: Transaction = this.database.manager): AsyncGenerator<StoredRun[]> {
    for await (const rows of pagedRows(tx, query)) yield runsOf(rows, query.environments);
  }

  async scan(
    projectId: number,
    { afterId, limit, anyOf = [{}] }: RunScan,
  ): Promise<{ runIds: string[]; lastId: string | undefined }> {
    const parameters: unknown[] = [projectId, afterId, limit];
    const matches = anyOf.map((filter) => ['true', ...filterConditions(filter, addingTo(parameters))].join(' AND '));
    const [{ found, last }] = await this.database.query<[{ found: string[] | null; last: string | null }]>(
      `SELECT json_agg(run_id) FILTER (WHERE ${['false', ...matches].join(' OR ')}) AS found, max(run_id) AS last
       FROM (SELECT * FROM runs WHERE project_id = $1 AND run_id > $2 ORDER BY run_id LIMIT $3) AS page`,
      parameters,
    );
    return { runIds: found ?? [], lastId: last ?? undefined };
  }
}
