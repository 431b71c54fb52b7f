import type { DeliveryState, DriftStatus } from '@agentdrift/contracts';
import { Database } from '@agentdrift/platform';
import { STATUS_RANK } from '@agentdrift/runs';
import { Injectable } from '@nestjs/common';

export interface Backlog {
  unjudged_runs: number;
  outbox_events: number;
  dead_letters: number;
  database_bytes: number;
  oldest_undelivered_seconds: number;
}

const AGENTS = 'agents JOIN projects ON projects.id = project_id';

/** What an operator watches, over all projects. */
@Injectable()
export class BacklogReader {
  constructor(private readonly database: Database) {}

  async backlog(): Promise<Backlog> {
    const [backlog] = await this.database.query<[Backlog]>(`SELECT
      (SELECT coalesce(sum(abs(new_runs)), 0) FROM arrivals) AS unjudged_runs,
      (SELECT count(*) FROM outbox) AS outbox_events,
      (SELECT count(*) FROM dead_letters) AS dead_letters,
      (SELECT coalesce(extract(epoch FROM now() - min(created_at)), 0)::float8 FROM deliveries
       WHERE due_at IS NOT NULL AND state = 'pending') AS oldest_undelivered_seconds,
      pg_database_size(current_database()) AS database_bytes`);
    return backlog;
  }

  /** The deliveries that began or were given up in the last hour. */
  recentDeliveries(): Promise<{ state: DeliveryState; count: number }[]> {
    return this.database.query(
      `SELECT state, count(*) FROM deliveries WHERE created_at > now() - interval '1 hour'
         OR state = 'failed' AND give_up_at BETWEEN now() - interval '1 hour' AND now() GROUP BY 1`,
    );
  }

  agentsByStatus(): Promise<{ project: string; status: DriftStatus; count: number }[]> {
    return this.database.query(`SELECT projects.name AS project, status, count(*) FROM ${AGENTS} GROUP BY 1, 2`);
  }

  worstAgents(limit: number): Promise<{ project: string; agent: string; status: DriftStatus; score: number }[]> {
    return this.database.query(
      `SELECT projects.name AS project, agents.name AS agent, status, score FROM ${AGENTS}
       ORDER BY ${STATUS_RANK} DESC, runs DESC LIMIT $1`,
      [limit],
    );
  }
}
