import { type Fingerprint, type FingerprintedRun, MINUTE_MS, type Status, STATUSES } from '@agentdrift/contracts';
import { Injectable } from '@nestjs/common';
import type { EnvironmentRef } from '../agents/environment.entity.js';
import { Database, type Transaction } from '../database.js';
import { microseconds, POSITION, type RunJson, runJsonSql, unpackFingerprint } from './packed-fingerprint.js';

export type RunPosition = Pick<Fingerprint, 'started_at' | 'run_id'>;

export interface RunQuery {
  environments: readonly EnvironmentRef[];
  order: 'newest' | 'oldest';
  limit: number;
  offset?: number;
  /** Only runs that come after this one in the chosen order. */
  after?: RunPosition;
  /** Unix milliseconds: from inclusive, to exclusive. */
  from?: number;
  to?: number;
  countedOnly?: boolean;
  status?: Status;
  tool?: string;
  versions?: Record<string, string>;
  metadata?: Record<string, string>;
}

interface RunRow extends Omit<FingerprintedRun, 'fingerprint'> {
  run: RunJson;
  environment_id: number;
}

const SELECTED = `${runJsonSql('runs')}::json AS run, environment_id, block_id, revision, counted`;

const STRETCH = { firstMs: MINUTE_MS, mostGrowth: 16 };

/** The predicate of the index `runs_failed`. A late score has Postgres write a fingerprint again, with spaces. */
const MAY_HAVE_FAILED = `strpos(fingerprint, '},1,[') + strpos(fingerprint, '}, 1, [') +
  strpos(fingerprint, '},2,[') + strpos(fingerprint, '}, 2, [') > 0`;

function conditions(query: RunQuery, parameter: (value: unknown) => string): string[] {
  const beyond = query.order === 'newest' ? '<' : '>';
  // Without the coalesce, the planner expects few runs to match, and reads and sorts them all.
  const holds = (field: keyof typeof POSITION, value: unknown): string =>
    `coalesce(fingerprint::jsonb -> ${POSITION[field]} @> ${parameter(JSON.stringify(value))}, false)`;
  // Searching the text is several times quicker than parsing it.
  const names = (field: keyof typeof POSITION, value: unknown, name: string): string =>
    `CASE WHEN strpos(fingerprint, ${parameter(JSON.stringify(name))}) > 0 THEN ${holds(field, value)} END`;
  const afterUs = query.after && parameter(microseconds(query.after.started_at));
  return [
    query.after && `started_us ${beyond}= ${afterUs}`,
    query.after && `(started_us, run_id) ${beyond} (${afterUs}, ${parameter(query.after.run_id)})`,
    query.from !== undefined && `started_us >= ${parameter(microseconds(query.from))}`,
    query.to !== undefined && `started_us < ${parameter(microseconds(query.to))}`,
    query.countedOnly && 'counted',
    query.status && holds('status', STATUSES.indexOf(query.status)),
    query.status && query.status !== 'success' && MAY_HAVE_FAILED,
    query.tool !== undefined && names('tools', [query.tool], query.tool),
    ...(['versions', 'metadata'] as const).flatMap((field) =>
      Object.entries(query[field] ?? {}).map(([key, value]) => names(field, { [key]: value }, value)),
    ),
  ].filter((condition) => typeof condition === 'string');
}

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

  /**
   * Every run that the query matches, oldest first, in pages of at most `limit`. Each page is sorted from a stretch of
   * time that should just fill it, so any number of environments can be read together.
   */
  async *pages(
    query: Omit<RunQuery, 'order' | 'offset'>,
    tx: Transaction = this.database.manager,
  ): AsyncGenerator<FingerprintedRun[]> {
    let { after } = query;
    for (let stretchMs = STRETCH.firstMs; ;) {
      const page = await this.nextStretch({ ...query, order: 'oldest', after }, stretchMs, tx);
      if (page.length === 0) return;
      after = page.at(-1)!.fingerprint;
      if (page.length === query.limit) stretchMs = after.started_at - page[0]!.fingerprint.started_at + 1;
      else stretchMs *= Math.min(STRETCH.mostGrowth, query.limit / page.length);
      yield page;
    }
  }

  private async nextStretch(query: RunQuery, stretchMs: number, tx: Transaction): Promise<FingerprintedRun[]> {
    const parameters: unknown[] = [query.environments.map(({ id }) => id), microseconds(stretchMs), query.limit];
    const matching = ['environment_id = environment.id', ...conditions(query, (value) => `$${parameters.push(value)}`)];
    const ofEach = (rest: string): string =>
      `unnest($1::integer[]) AS environment (id), LATERAL (SELECT * FROM runs WHERE ${matching.join(' AND ')} ${rest}) AS runs`;
    const rows = await tx.query<RunRow[]>(
      `WITH stretch AS MATERIALIZED (SELECT min(started_us) + $2 AS until FROM ${ofEach('ORDER BY started_us LIMIT 1')})
       SELECT ${SELECTED} FROM ${ofEach('AND started_us < (SELECT until FROM stretch) ORDER BY started_us, run_id LIMIT $3')}
       ORDER BY started_us, run_id LIMIT $3`,
      parameters,
    );
    return toRuns(rows, query.environments);
  }
}
