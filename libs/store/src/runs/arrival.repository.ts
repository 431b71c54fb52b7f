import type { Fingerprint } from '@agentdrift/contracts';
import { Injectable } from '@nestjs/common';
import type { EnvironmentRef } from '../agents/environment.entity.js';
import { Database, type Transaction } from '../database.js';
import { unpackFingerprints } from './packed-fingerprint.js';

/** Runs of one environment that are stored, but not yet in its summaries. */
export interface Arrivals {
  /** The change in the number of stored runs, counted or not. */
  newRuns: number;
  new: Fingerprint[];
  /** Higher revisions of runs that were counted before. Their old revisions are in `removed`. */
  revised: Fingerprint[];
  removed: Fingerprint[];
}

interface ArrivalRow {
  environment_id: number;
  kind: 'new' | 'revised' | 'removed';
  new_runs: number;
  fingerprints: string | null;
}

/** Bounds a look's memory. One row holds at most one batch. */
export const RUNS_PER_TAKE = 20_000;

const OLDEST = `
  SELECT id FROM (SELECT id, sum(abs(new_runs)) OVER (ORDER BY id) - abs(new_runs) AS before FROM arrivals WHERE agent_id = $1) AS queued
  WHERE before < ${RUNS_PER_TAKE}`;

function arrivalsOf(rows: readonly ArrivalRow[], { id, agent, name }: EnvironmentRef): Arrivals {
  const own = rows.filter((row) => row.environment_id === id);
  const ofKind = (kind: ArrivalRow['kind']): Fingerprint[] => {
    const lists = own.flatMap((row) => (row.kind === kind && row.fingerprints ? [row.fingerprints] : []));
    return unpackFingerprints(lists.join(','), { agent, environment: name });
  };
  const newRuns = own.reduce((sum, row) => sum + row.new_runs, 0);
  return { newRuns, new: ofKind('new'), revised: ofKind('revised'), removed: ofKind('removed') };
}

/** The queue between storing a run and summarising it. `RunRepository` fills it. */
@Injectable()
export class ArrivalRepository {
  constructor(private readonly database: Database) {}

  /** Removes the agent's oldest arrivals, and gives them for each of the environments. */
  async take(tx: Transaction, agentId: number, environments: readonly EnvironmentRef[]): Promise<Arrivals[]> {
    const rows = await tx.query<ArrivalRow[]>(
      `WITH taken AS (
         DELETE FROM arrivals WHERE agent_id = $1 AND environment_id = ANY($2) AND id IN (${OLDEST}) RETURNING *)
       SELECT * FROM taken ORDER BY id`,
      [agentId, environments.map(({ id }) => id)],
    );
    return environments.map((environment) => arrivalsOf(rows, environment));
  }

  /** The same, leaving them in the queue. */
  async peek(tx: Transaction, agentId: number, environments: readonly EnvironmentRef[]): Promise<Arrivals[]> {
    const sql = `SELECT * FROM arrivals WHERE agent_id = $1 AND id IN (${OLDEST}) ORDER BY id`;
    const rows = await tx.query<ArrivalRow[]>(sql, [agentId]);
    return environments.map((environment) => arrivalsOf(rows, environment));
  }

  /** The queue's rows die young. Postgres's own vacuum comes at most once a minute, too seldom to keep it small. */
  async compact(): Promise<void> {
    await this.database.query('VACUUM (SKIP_LOCKED, TRUNCATE false) arrivals');
  }
}
