import type { Summary } from '@agentdrift/engine';
import { Database, type Transaction } from '@agentdrift/platform';
import { Injectable } from '@nestjs/common';

@Injectable()
export class SelfRunReader {
  constructor(private readonly database: Database) {}

  /**
   * What the latest self-run since a time measured in an environment, while that still stands: for an hour, or on a
   * schedule for as long as it takes to be suspended.
   */
  async standingMeasurements(
    agent: { id: number },
    environmentId: number,
    since: Date,
    tx: Transaction = this.database.manager,
  ): Promise<Summary['signals'] | undefined> {
    const [run] = await tx.query<{ signals: Summary['signals'] }[]>(
      `SELECT measurements -> $2::text AS signals FROM replays JOIN replay_settings ON agent_id = target_id
       WHERE target_id = $1 AND self_run AND status = 'completed' AND measurements -> $2::text IS NOT NULL AND finished_at >= $3
         AND finished_at >= now() - greatest(3600, 3 * schedule_seconds) * interval '1 second'
       ORDER BY finished_at DESC LIMIT 1`,
      [agent.id, environmentId, since],
    );
    return run?.signals;
  }
}
