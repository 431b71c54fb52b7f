import type { DeliveryState } from '@agentdrift/contracts';
import { Database } from '@agentdrift/platform';
import { Injectable } from '@nestjs/common';

/** Figures about the deliveries of all projects, for an operator. */
@Injectable()
export class DeliveryStats {
  constructor(private readonly database: Database) {}

  /** 0 if none is pending. */
  async oldestPendingSeconds(): Promise<number> {
    const [{ seconds }] = await this.database.query<[{ seconds: number }]>(
      `SELECT coalesce(extract(epoch FROM now() - min(created_at)), 0)::float8 AS seconds FROM deliveries
       WHERE due_at IS NOT NULL AND state = 'pending'`,
    );
    return seconds;
  }

  /** Counts the deliveries that began or were given up in the last hour. */
  lastHourByState(): Promise<{ state: DeliveryState; count: number }[]> {
    return this.database.query(
      `SELECT state, count(*) FROM deliveries WHERE created_at > now() - interval '1 hour'
         OR state = 'failed' AND give_up_at BETWEEN now() - interval '1 hour' AND now() GROUP BY 1`,
    );
  }
}
