import type { Fingerprint } from '@agentdrift/contracts';
import { Database, numberArray, textArray, type Transaction } from '@agentdrift/platform';
import { Injectable } from '@nestjs/common';
import type { EnvironmentRef } from '../agents/environment.entity.js';
import { epochMs, READ_TO } from '../pipeline/pipeline.repository.js';
import { Arrival } from './arrival.entity.js';
import { type ChangeGroup, groupChanges, type RunChange, SLOT_MS } from './run-changes.js';
import { fingerprintFrom, microseconds } from './stored-fingerprint.js';

/** Runs of one environment that are stored, but not yet in its summaries. */
export interface Arrivals {
  /** The change in the number of stored runs, counted or not. */
  newRuns: number;
  new: Fingerprint[];
  /** When each of `new` was ingested, in Unix milliseconds. */
  receivedAt: number[];
  /** Higher revisions of runs that were counted before. Their old revisions are in `removed`. */
  revised: Fingerprint[];
  removed: Fingerprint[];
  /** The metadata key by whose value each of these runs is summarised, for those that have one. */
  segmentBy: Map<Fingerprint, string>;
}

export interface TakenArrivals {
  /** For each of the environments. */
  arrivals: Arrivals[];
  /** With these, the agent's runs that were ingested before this time have all been taken. Unix milliseconds. */
  takenTo: number;
  /** More could have been taken, but for the bounds on one take. */
  hasMore: boolean;
}

/** These bound a look's memory and time. A take ends with the row that reaches either. The bytes are of stored JSON. */
export const TAKE_BOUNDS = { runs: 20_000, bytes: 8 * 2 ** 20 };

const slotOf = (time: string): string => `date_bin('${SLOT_MS} ms', ${time}, 'epoch')`;

const ADD = `
  INSERT INTO arrivals (agent_id, environment_id, kind, segment_by, run_delta, fingerprints, bytes, received_at, held_until)
  SELECT (SELECT agent_id FROM environments WHERE id = environment_id::integer), environment_id, kind, segment_by, run_delta,
    fingerprints::json, bytes, coalesce(to_timestamp(received_ms / 1000), now()), coalesce(to_timestamp(held_ms / 1000), now())
  FROM unnest($1::float8[], $2::text[], $3::text[], $4::float8[], $5::text[], $6::float8[], $7::float8[], $8::float8[])
    AS added (environment_id, kind, segment_by, run_delta, fingerprints, bytes, received_ms, held_ms)`;

/**
 * Partitions are read at different speeds, so a row waits until all that was ingested before it is stored too.
 * A partition that has stopped moving is waited for only this long, or it would hold up every agent.
 */
const LONGEST_WAIT = `interval '30 seconds'`;
export const IS_HELD = `(held_until > ${READ_TO}
  AND greatest(stored_at, (SELECT moved_at FROM pipeline)) > now() - ${LONGEST_WAIT})`;

const SIZES = 'id, abs(run_delta) AS runs, bytes';

/** The first of these rows, which have the columns of `SIZES`, in the given order and up to the bounds. */
const firstOf = (rows: string, order: string): string => `
  SELECT id FROM (
    SELECT id, sum(runs) OVER earlier - runs AS runs_before, sum(bytes) OVER earlier - bytes AS bytes_before
    FROM ${rows} WINDOW earlier AS (ORDER BY ${order})) AS ranked
  WHERE runs_before < ${TAKE_BOUNDS.runs} AND bytes_before < ${TAKE_BOUNDS.bytes}`;

/** Reads the oldest of agent $1's rows that meet the condition, up to the bounds. */
const oldest = (condition: string): string => `
  WITH matching AS (SELECT ${SIZES} FROM arrivals WHERE agent_id = $1 AND ${condition})
  SELECT * FROM arrivals WHERE agent_id = $1 AND id IN (${firstOf('matching', 'id')}) ORDER BY id`;

// No row overtakes a held one. The answer has a row even if nothing is taken, to carry `taken_to`.
const TAKE = `
  WITH queued AS MATERIALIZED (
    SELECT ${SIZES}, received_at, ${IS_HELD} AS held FROM arrivals WHERE agent_id = $1),
  free AS (
    SELECT * FROM queued
    WHERE received_at < (SELECT coalesce(${slotOf('min(received_at)')}, 'infinity') FROM queued WHERE held)),
  taken AS (
    DELETE FROM arrivals WHERE agent_id = $1 AND environment_id = ANY($2) AND id IN (${firstOf('free', 'received_at, id')})
    RETURNING *),
  reached AS (
    SELECT least(now(), min(received_at), greatest(${READ_TO}, (SELECT max(held_until) FROM taken))) AS at
    FROM queued WHERE id NOT IN (SELECT id FROM taken))
  SELECT taken.*, ${epochMs('at')} AS taken_to, (SELECT count(*) FROM free) > (SELECT count(*) FROM taken) AS has_more
  FROM reached LEFT JOIN taken ON true ORDER BY id`;

const runsIn = (row: Arrival, { agent, name }: EnvironmentRef): Fingerprint[] =>
  (row.fingerprints ?? []).map((run) =>
    // A start is rounded as `RunStore` rounds it, so that a run has the same one wherever it is read.
    fingerprintFrom(run, { agent, environment: name, started_at: microseconds(run.started_at!) / 1000 }),
  );

function arrivalsOf(rows: readonly Arrival[], environment: EnvironmentRef): Arrivals {
  const arrivals: Arrivals = { newRuns: 0, new: [], receivedAt: [], revised: [], removed: [], segmentBy: new Map() };
  for (const row of rows.filter(({ environment_id }) => environment_id === environment.id)) {
    arrivals.newRuns += row.run_delta;
    for (const run of runsIn(row, environment)) {
      arrivals[row.kind].push(run);
      if (row.segment_by !== null) arrivals.segmentBy.set(run, row.segment_by);
      if (row.kind === 'new') arrivals.receivedAt.push(row.received_at.getTime());
    }
  }
  return arrivals;
}

/** The queue between storing a run and summarising it. `RunRepository` fills it. */
@Injectable()
export class ArrivalRepository {
  constructor(private readonly database: Database) {}

  /** Queues changes that the transaction has made to stored runs. */
  async add(tx: Transaction, changes: readonly RunChange[]): Promise<void> {
    if (changes.length > 0) await this.insert(tx, groupChanges(changes));
  }

  /** Lowers the environment's count of runs, and leaves its summaries alone. */
  async addExpired(tx: Transaction, environmentId: number, runs: number): Promise<void> {
    if (runs === 0) return;
    await this.insert(tx, [
      { environmentId, kind: 'removed', segmentBy: null, newRuns: -runs, fingerprints: [], bytes: 0 },
    ]);
  }

  /** Removes the agent's oldest arrivals, by when they were ingested, apart from those that are held. */
  async take(tx: Transaction, agentId: number, environments: readonly EnvironmentRef[]): Promise<TakenArrivals> {
    const rows = await tx.query<(Arrival & { taken_to: number; has_more: boolean })[]>(TAKE, [
      agentId,
      environments.map(({ id }) => id),
    ]);
    const { taken_to: takenTo, has_more: hasMore } = rows[0]!;
    return { arrivals: environments.map((environment) => arrivalsOf(rows, environment)), takenTo, hasMore };
  }

  /** The agent's oldest arrivals, held or not, for each of the environments. They stay in the queue. */
  async peek(tx: Transaction, agentId: number, environments: readonly EnvironmentRef[]): Promise<Arrivals[]> {
    const rows = await tx.query<Arrival[]>(oldest('true'), [agentId]);
    return environments.map((environment) => arrivalsOf(rows, environment));
  }

  /**
   * Gives a function that turns stored runs into what the looks so far have seen: it drops a run that is still queued,
   * and gives the old revision of a run whose new one is. The caller holds the agent's lock, so the queue can
   * only grow, and calls the function after each read of runs.
   */
  withoutQueued(
    tx: Transaction,
    agentId: number,
    environment: EnvironmentRef,
  ): (runs: readonly Fingerprint[]) => Promise<Fingerprint[]> {
    const readRows: number[] = [];
    const seenAs = new Map<string, Fingerprint | null>();
    const unread = (): Promise<Arrival[]> =>
      tx.query(oldest(`environment_id = $2 AND kind <> 'revised' AND id <> ALL($3::bigint[])`), [
        agentId,
        environment.id,
        readRows,
      ]);
    return async (runs) => {
      // Rows after this one are newer than the runs, and an agent that never pauses would keep adding them.
      const last = (await tx.maximum(Arrival, 'id', { agent_id: agentId })) ?? 0;
      for (let rows = await unread(); rows.length > 0; rows = rows.at(-1)!.id < last ? await unread() : []) {
        for (const row of rows) {
          readRows.push(row.id);
          for (const run of runsIn(row, environment))
            if (!seenAs.has(run.run_id)) seenAs.set(run.run_id, row.kind === 'new' ? null : run);
        }
      }
      return runs.flatMap((run) => (seenAs.has(run.run_id) ? (seenAs.get(run.run_id) ?? []) : run));
    };
  }

  /** Rows are deleted within moments, and autovacuum comes at most once a minute: too seldom to keep the table small. */
  async compact(): Promise<void> {
    await this.database.query('VACUUM (SKIP_LOCKED, TRUNCATE false) arrivals');
  }

  /** The ids of these agents' environments that have new runs waiting to be judged. */
  async environmentsWithNewRuns(agentIds: readonly number[]): Promise<Set<number>> {
    const rows = await this.database.query<{ environment_id: number }[]>(
      `SELECT DISTINCT environment_id FROM arrivals WHERE agent_id = ANY($1) AND kind = 'new' AND fingerprints IS NOT NULL`,
      [agentIds],
    );
    return new Set(rows.map(({ environment_id }) => environment_id));
  }

  /** For each project with queued runs, or just one: the time since which the oldest has waited, in Unix milliseconds. */
  async waitingSince(projectId?: number): Promise<Map<number, number>> {
    const rows = await this.database.query<{ project_id: number; since: Date }[]>(
      `SELECT project_id, min(held_until) AS since FROM arrivals JOIN agents ON agents.id = agent_id
       WHERE $1::integer IS NULL OR project_id = $1 GROUP BY project_id`,
      [projectId],
    );
    return new Map(rows.map(({ project_id, since }) => [project_id, since.getTime()]));
  }

  /** The queued runs of all projects. */
  async countRuns(): Promise<number> {
    const sql = 'SELECT coalesce(sum(abs(run_delta)), 0) AS runs FROM arrivals';
    return (await this.database.query<[{ runs: number }]>(sql))[0].runs;
  }

  private async insert(tx: Transaction, groups: readonly ChangeGroup[]): Promise<void> {
    await tx.query(ADD, [
      numberArray(groups.map((group) => group.environmentId)),
      textArray(groups.map((group) => group.kind)),
      textArray(groups.map((group) => group.segmentBy)),
      numberArray(groups.map((group) => group.newRuns)),
      textArray(groups.map(({ fingerprints }) => (fingerprints.length > 0 ? `[${fingerprints.join(',')}]` : null))),
      numberArray(groups.map((group) => group.bytes)),
      numberArray(groups.map((group) => group.received_at ?? null)),
      numberArray(groups.map((group) => group.heldUntil ?? null)),
    ]);
  }
}
