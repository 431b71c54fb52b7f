import type { ReplayAssessment, ReplayStatus } from '@agentdrift/contracts';
import { Database, LeaseColumn, type Transaction } from '@agentdrift/platform';
import { Injectable } from '@nestjs/common';
import type { Measurements } from './replay.repository.js';

/** A worker that has been silent for this long has lost its replay. */
const LEASE = new LeaseColumn('leased_until', 10);
const UNIQUE_VIOLATION = '23505';

const UNATTENDED = `status IN ('pending', 'running') AND ${LEASE.isFree}`;

/** One worker's hold on a replay. A later attempt voids it, so every write names both. */
export interface Lease {
  id: string;
  attempt: number;
}

export interface LeasedReplay extends Lease {
  project_id: number;
  target_id: number;
  variant: string | null;
  environment: string | null;
  self_run: boolean;
  /** How many workers have died on it. */
  takeovers: number;
}

export interface Ending {
  status: 'completed' | 'failed' | 'stopped';
  reason: string | null;
}

/** Which worker runs which replay. A target takes one replay at a time. */
@Injectable()
export class ReplayLeaseRepository {
  constructor(private readonly database: Database) {}

  /** For each target that is free, the replay whose turn it is. */
  waiting(): Promise<Lease[]> {
    return this.database.query(
      `SELECT id, attempt FROM (
         SELECT DISTINCT ON (target_id) id, attempt, status, leased_until FROM replays WHERE status IN ('pending', 'running')
         ORDER BY target_id, status = 'running' DESC, created_at) AS next
       WHERE ${UNATTENDED}`,
    );
  }

  /** Gives undefined if it is no longer waiting, or its target is busy. */
  async claim(id: string): Promise<LeasedReplay | undefined> {
    try {
      const [[replay]] = await this.database.query<[LeasedReplay[]]>(
        `UPDATE replays SET status = 'running', attempt = attempt + 1, ${LEASE.take},
           takeovers = takeovers + (status = 'running')::integer, started_at = coalesce(started_at, now())
         WHERE id = $1 AND ${UNATTENDED}
         RETURNING id, attempt, project_id, target_id, variant, environment, self_run, takeovers`,
        [id],
      );
      return replay;
    } catch (error) {
      if ((error as { code?: string }).code === UNIQUE_VIOLATION) return undefined;
      throw error;
    }
  }

  /** Gives the replay's status, or undefined once the lease is void. */
  async renew({ id, attempt }: Lease): Promise<ReplayStatus | undefined> {
    const [[replay]] = await this.database.query<[{ status: ReplayStatus }[]]>(
      `UPDATE replays SET ${LEASE.take} WHERE id = $1 AND attempt = $2 AND leased_until IS NOT NULL RETURNING status`,
      [id, attempt],
    );
    return replay?.status;
  }

  /** Says whether the replay's calls go where its earlier ones went. */
  async keepsTarget({ id }: Lease, digest: string): Promise<boolean> {
    const [, updated] = await this.database.query<[unknown, number]>(
      'UPDATE replays SET target_digest = $2 WHERE id = $1 AND (done = 0 OR target_digest = $2)',
      [id, digest],
    );
    return updated === 1;
  }

  /** One that was still running waits for another worker. */
  async release({ id, attempt }: Lease): Promise<void> {
    await this.database.query(
      `UPDATE replays SET leased_until = NULL, status = CASE status WHEN 'running' THEN 'pending' ELSE status END
       WHERE id = $1 AND attempt = $2`,
      [id, attempt],
    );
  }

  /** True for one caller only, and for none if it has been paused or cancelled meanwhile. */
  async end(
    tx: Transaction,
    { id, attempt }: Lease,
    { status, reason }: Ending,
    assessment: ReplayAssessment | null,
    measurements: Measurements | null,
  ): Promise<boolean> {
    const [, ended] = await tx.query<[unknown, number]>(
      `UPDATE replays SET status = $3, failure_reason = $4, assessment = $5, measurements = $6, finished_at = now(),
         leased_until = NULL, total = CASE WHEN $3 = 'completed' THEN done ELSE total END
       WHERE id = $1 AND attempt = $2 AND status = 'running'`,
      [id, attempt, status, reason, assessment, measurements],
    );
    return ended === 1;
  }
}
