import type { Fingerprint, FingerprintedRun } from '@agentdrift/contracts';
import { Database, type Transaction } from '@agentdrift/platform';
import { Injectable } from '@nestjs/common';
import type { EnvironmentRef } from '../agents/environment.entity.js';
import { POSITION, type RunJson, runJsonSql, unpackFingerprint } from './packed-fingerprint.js';
import { type PagedQuery, pagedRows } from './paged-rows.js';
import { conditions, type RunPosition, type RunQuery } from './run-query.js';

export type RunStub = RunPosition & Pick<Fingerprint, 'eval_score' | 'latency_ms'> & Pick<FingerprintedRun, 'block_id'>;

interface RunRow extends Omit<FingerprintedRun, 'fingerprint'> {
  run: RunJson;
  environment_id: number;
}

const SELECTED = `${runJsonSql('runs')}::json AS run, environment_id, block_id, revision, counted`;

function toRun(
  { run, block_id, revision, counted }: RunRow,
  { agent, name }: Omit<EnvironmentRef, 'id'>,
): FingerprintedRun {
  return { fingerprint: unpackFingerprint(run, { agent, environment: name }), block_id, revision, counted };
}

function toRuns(rows: readonly RunRow[], environments: readonly EnvironmentRef[]): FingerprintedRun[] {
  const byId = new Map(environments.map((environment) => [environment.id, environment]));
  return rows.map((row) => toRun(row, byId.get(row.environment_id)!));
}

@Injectable()
export class RunReader {
  constructor(private readonly database: Database) {}

  async find(projectId: number, runId: string): Promise<FingerprintedRun | undefined> {
    const [row] = await this.database.query<(RunRow & Omit<EnvironmentRef, 'id'>)[]>(
      `SELECT ${SELECTED}, environments.name, agents.name AS agent
       FROM runs JOIN environments ON environments.id = environment_id JOIN agents ON agents.id = agent_id
       WHERE runs.project_id = $1 AND run_id = $2`,
      [projectId, runId],
    );
    return row && toRun(row, row);
  }

  async list(query: RunQuery, tx: Transaction = this.database.manager): Promise<FingerprintedRun[]> {
    const { environments, limit, offset = 0 } = query;
    if (environments.length === 0) return [];
    const parameters: unknown[] = [];
    const parameter = (value: unknown): string => `$${parameters.push(value)}`;
    const direction = query.order === 'newest' ? 'DESC' : 'ASC';
    const order = `ORDER BY started_us ${direction}, run_id ${direction}`;
    const shared = conditions(query, parameter);
    const branches = environments.map(({ id }) => {
      const where = [`environment_id = ${parameter(id)}`, ...shared].join(' AND ');
      return `(SELECT * FROM runs WHERE ${where} ${order} LIMIT ${parameter(limit + offset)})`;
    });
    const rows = await tx.query<RunRow[]>(
      `SELECT ${SELECTED} FROM (${branches.join(' UNION ALL ')}) AS runs
       ${order} LIMIT ${parameter(limit)} OFFSET ${parameter(offset)}`,
      parameters,
    );
    return toRuns(rows, environments);
  }

  /** The latest runs that count, oldest first. */
  async latest(query: Omit<RunQuery, 'order' | 'countedOnly'>, tx?: Transaction): Promise<Fingerprint[]> {
    const runs = await this.list({ ...query, order: 'newest', countedOnly: true }, tx);
    return runs.map(({ fingerprint }) => fingerprint).reverse();
  }

  /** Every run that the query matches, oldest first, in pages of at most `limit`. */
  async *pages(query: PagedQuery, tx: Transaction = this.database.manager): AsyncGenerator<FingerprintedRun[]> {
    for await (const rows of pagedRows<RunRow>(tx, SELECTED, query)) yield toRuns(rows, query.environments);
  }

  /** The same with few fields, for a reader that goes on to their bodies. */
  stubs(query: PagedQuery): AsyncGenerator<RunStub[]> {
    const field = (name: 'eval_score' | 'latency_ms'): string => `fingerprint::json -> ${POSITION[name]} AS ${name}`;
    return pagedRows(this.database.manager, `block_id, ${field('eval_score')}, ${field('latency_ms')}`, query);
  }
}
