import { segmentField, storedPair } from '@agentdrift/contracts';
import { TOTAL } from '@agentdrift/monitoring';
import { Database, deleteBatch, ROWS_PER_DELETE, type Transaction } from '@agentdrift/platform';
import { type Cursor, erasedId, type Erasure, ErasureRepository } from '@agentdrift/privacy';
import { conditions, POSITION, recordArrivals, RUN_COLUMNS, type RunFilter } from '@agentdrift/runs';
import { storableName } from '@agentdrift/traces';
import { Injectable } from '@nestjs/common';

const RUNS_SEARCHED_AT_ONCE = 10_000;

/** Tables that hold something of a run under its `project_id` and `run_id`. */
const BY_RUN = ['late_scores', 'replay_sessions', 'replay_results'];
/** Tables that deleting a project's agents does not empty. */
const BY_PROJECT = ['trace_blocks', 'otlp_traces', 'late_scores', 'dead_letters', 'outbox'];

const COUNT_ERASED = 'counted AS (UPDATE erasures SET runs = runs + (SELECT count(*) FROM erased) WHERE id = $2)';

const alsoErasing = (runs: string): string =>
  BY_RUN.map(
    (table) =>
      `${table}_gone AS (DELETE FROM ${table} WHERE project_id = $1 AND run_id = ANY(ARRAY(SELECT run_id FROM ${runs})))`,
  ).join(',');

const targets = (ofSpans: boolean): string => `targets AS (
  SELECT run_id FROM erasure_targets WHERE erasure_id = $2 AND of_spans = ${ofSpans} AND run_id > $3
  ORDER BY run_id LIMIT ${ROWS_PER_DELETE})`;

const NOTE_LABELS = `noted AS (
  INSERT INTO erasure_labels SELECT DISTINCT $2::uuid, source, key, value
  FROM erased, (VALUES ('versions', ${POSITION.versions}), ('metadata', ${POSITION.metadata})) AS sources (source, place),
    json_each_text(fingerprint::json -> place)
  ON CONFLICT DO NOTHING)`;

const ERASE_TARGETS = `
  WITH ${targets(false)}, ${alsoErasing('targets')},
  erased AS (DELETE FROM runs WHERE project_id = $1 AND run_id = ANY(ARRAY(SELECT run_id FROM targets)) RETURNING *),
  announced AS (${recordArrivals(`SELECT ${RUN_COLUMNS}, 'removed' AS kind, -1 AS new_runs FROM erased`)}),
  ${NOTE_LABELS}, ${COUNT_ERASED}
  SELECT max(run_id) AS last FROM targets`;

const ERASE_TRACES = `
  WITH ${targets(true)},
  erased AS (DELETE FROM otlp_traces WHERE project_id = $1 AND trace_id = ANY(ARRAY(SELECT run_id::uuid FROM targets)))
  SELECT max(run_id) AS last FROM targets`;

const ERASE_OF_AGENT = `
  WITH erased AS (
    DELETE FROM runs WHERE ctid = ANY(ARRAY(
      SELECT ctid FROM runs WHERE environment_id = ANY(ARRAY(SELECT id FROM environments WHERE agent_id = $3))
      LIMIT ${ROWS_PER_DELETE})) RETURNING run_id),
  ${alsoErasing('erased')}, ${COUNT_ERASED}
  SELECT count(*) AS erased FROM erased`;

/** A run is erased if it matches any of these, each of which is one condition. */
function filtersOf({ subject }: Erasure): Partial<RunFilter>[] {
  const [field, id] = erasedId(subject) ?? [];
  const filters: Partial<RunFilter>[] = field ? [{ [field]: id }] : [];
  if (subject.kind === 'metadata')
    filters.push({ metadata: { [storableName(subject.key)]: storableName(subject.value) } });
  return filters;
}

/** Erases from what is not sealed. Each method does one batch, and gives the cursor of the next, or undefined after the last. */
@Injectable()
export class RunEraser {
  constructor(
    private readonly database: Database,
    private readonly erasures: ErasureRepository,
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
  purgeRuns(erasure: Erasure, after: Cursor): Promise<Cursor | undefined> {
    return this.forTargets(ERASE_TARGETS, erasure, after);
  }

  purgeTraces(erasure: Erasure, after: Cursor): Promise<Cursor | undefined> {
    return this.forTargets(ERASE_TRACES, erasure, after);
  }

  /** An agent goes after its runs, and takes along all else that is its own. */
  async purgeAgents(
    { id, projectId, subject }: Erasure,
    beforeDeleting: (tx: Transaction, agentId: number) => Promise<void>,
  ): Promise<Cursor | undefined> {
    const [agent] = await this.database.query<{ id: number }[]>(
      'SELECT id FROM agents WHERE project_id = $1 AND ($2::text IS NULL OR name = $2) ORDER BY name LIMIT 1',
      [projectId, subject.kind === 'agent' ? subject.agent : null],
    );
    if (!agent) return undefined;
    const [{ erased }] = await this.database.query<[{ erased: number }]>(ERASE_OF_AGENT, [projectId, id, agent.id]);
    if (erased > 0) return null;
    await this.database.transaction(async (tx) => {
      await beforeDeleting(tx, agent.id);
      await tx.query('DELETE FROM agents WHERE id = $1', [agent.id]);
      await tx.query('DELETE FROM arrivals WHERE agent_id = $1', [agent.id]);
    });
    return null;
  }

  async purgeProject({ projectId }: Erasure): Promise<Cursor | undefined> {
    for (const table of BY_PROJECT) {
      // The notices that end the erased agents' incidents are still to be published.
      const spared = table === 'outbox' ? `AND item ->> 'reason' IS DISTINCT FROM 'erased'` : '';
      if (await deleteBatch(this.database, table, `project_id = $1 ${spared}`, [projectId], 'wait')) return null;
    }
    return undefined;
  }

  /** Gives the id of the newest arrival that was waiting when it was first asked, until the detector has taken them all. */
  async pendingArrivals({ projectId }: Pick<Erasure, 'projectId'>, newest: Cursor): Promise<Cursor | undefined> {
    const [{ id }] = await this.database.query<[{ id: number | null }]>(
      `SELECT max(arrivals.id) AS id FROM arrivals JOIN agents ON agents.id = agent_id
       WHERE project_id = $1 AND ($2::bigint IS NULL OR arrivals.id <= $2)`,
      [projectId, newest],
    );
    return id ?? undefined;
  }

  /** A summary is filed under a version's or a segment's value, which an emptied one would go on showing. */
  async purgeSummaries({ projectId, subject, hash }: Erasure): Promise<Cursor | undefined> {
    const [key, value] = subject.kind === 'metadata' ? [subject.key, subject.value] : (erasedId(subject) ?? ['', '']);
    const values = key === '' ? [] : [storableName(value), storedPair(key, value, hash)[1]].map(storableName);
    const more = await deleteBatch(
      this.database,
      'summaries',
      `environment_id IN (SELECT environments.id FROM environments JOIN agents ON agents.id = agent_id WHERE project_id = $1)
       AND (runs <= 0 AND field <> $2 OR field = $3 AND value = ANY($4))`,
      [projectId, TOTAL, segmentField(storableName(key)), values],
      'wait',
    );
    return more ? null : undefined;
  }

  private async forTargets(sql: string, { id, projectId }: Erasure, after: Cursor): Promise<Cursor | undefined> {
    const [{ last }] = await this.database.query<[{ last: string | null }]>(sql, [projectId, id, after ?? '']);
    return last ?? undefined;
  }
}
