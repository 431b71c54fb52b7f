import type { Summary } from '@agentdrift/engine';
import { Database, type Transaction } from '@agentdrift/platform';
import { Injectable } from '@nestjs/common';
import { Any, Raw } from 'typeorm';
import { SelfRunMeasurement } from './self-run.entity.js';

/** A measurement stands for an hour, or for as long as a failing schedule takes to be suspended. */
const STANDS_FOR = `greatest(3600, 3 * schedule_seconds::bigint) * interval '1 second'`;

@Injectable()
export class SelfRunRepository {
  constructor(private readonly database: Database) {}

  /** The environment's latest measurements, if they were made since the given time and still stand. */
  async standing(
    environmentId: number,
    since: Date,
    tx: Transaction = this.database.manager,
  ): Promise<Summary['signals'] | undefined> {
    const measured_at = Raw((column) => `${column} >= :since AND ${column} >= now() - ${STANDS_FOR}`, { since });
    return (await tx.findOneBy(SelfRunMeasurement, { environment_id: environmentId, measured_at }))?.signals;
  }

  async save(tx: Transaction, measurement: Omit<SelfRunMeasurement, 'measured_at'>): Promise<void> {
    await tx.upsert(SelfRunMeasurement, { ...measurement, measured_at: () => 'now()' }, ['environment_id']);
  }

  async setSchedule(tx: Transaction, environmentIds: number[], scheduleSeconds: number | null): Promise<void> {
    await tx.update(SelfRunMeasurement, { environment_id: Any(environmentIds) }, { schedule_seconds: scheduleSeconds });
  }
}
