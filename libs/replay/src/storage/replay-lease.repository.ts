import type { ReplayAssessment, ReplayStatus } from '@agentdrift/contracts';
import { Database, LeaseColumn, type Transaction } from '@agentdrift/platform';
import { Injectable } from '@nestjs/common';
import { type Measurements, StoredReplay } from './replay.entity.js';

/** A worker that has been silent for this long has lost its replay. */
const LEASE = new LeaseColumn('leased_until', 10);
const UNIQUE_VIOLATION = '23505';

const UNATTENDED = `status IN ('pending', 'running') AND ${LEASE.isFree}`;

/** One worker's hold on a replay. Each write checks `attempt`, so a worker that lost its lease changes nothing. */
export interface Lease {
  id: string;
  attempt: number;
}

export type LeasedReplay = Lease &
  Pick<StoredReplay, 'project_id' | 'target_id' | 'variant' | 'environment' | 'self_run' | 'takeovers'>;

export interface Ending {
  status: 'completed' | 'failed' | 'stopped';
  reason: string | null;
}

/** Which worker runs which replay. A target takes one replay at a time. */
@Injectable()
export class ReplayLeaseRepository {
  constructor(private readonly database: Database) {}

  /** For each target that is free, the replay that is next. */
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

  /** Records the digest of its target. Returns false if it already has results from a different one. */
  async confirmTarget({ id }: Lease, digest: string): Promise<boolean> {
    const either = [
      { id, done: 0 },
      { id, target_digest: digest },
    ];
    return (await this.database.manager.update(StoredReplay, either, { target_digest: digest })).affected === 1;
  }

  /** One that was still running waits for another worker. */
  async release({ id, attempt }: Lease): Promise<void> {
    await this.database.manager.update(
      StoredReplay,
      { id, attempt },
      { leased_until: null, status: () => `CASE status WHEN 'running' THEN 'pending' ELSE status END` },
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
    const { affected } = await tx.update(
      StoredReplay,
      { id, attempt, status: 'running' },
      {
        status,
        failure_reason: reason,
        assessment,
        measurements,
        finished_at: () => 'now()',
        leased_until: null,
        // Sessions that were erased meanwhile were never sent, and leave the total.
        ...(status === 'completed' && { total: (): string => 'done' }),
      },
    );
    return affected === 1;
  }
}
