import { type ClockState, standingOffsets } from '@agentdrift/engine';
import { Database } from '@agentdrift/platform';
import { Injectable } from '@nestjs/common';
import { Any } from 'typeorm';
import { Environment } from '../agents/environment.entity.js';
import { Clock } from './clock.entity.js';

@Injectable()
export class ClockRepository {
  constructor(private readonly database: Database) {}

  /** By environment, with only the offsets that still hold. One whose runs have always been on time is left out. */
  async load(environmentIds: readonly number[]): Promise<Map<number, ClockState>> {
    const rows = await this.database.manager
      .createQueryBuilder(Clock, 'clock')
      .innerJoin(Environment, 'environment', 'environment.id = clock.environment_id')
      .select(['id', 'state', 'last_run_at'])
      .where('id = ANY(:environmentIds)', { environmentIds })
      .getRawMany<Pick<Clock, 'state'> & Pick<Environment, 'id' | 'last_run_at'>>();
    return new Map(
      rows.map(({ id, state, last_run_at }) => [
        id,
        { ...state, offsets: standingOffsets(state, last_run_at?.getTime() ?? 0) },
      ]),
    );
  }

  /** By environment, the time from which a late clock's runs have been filed at their true times. Unix milliseconds. */
  async correctedFrom(environmentIds: readonly number[]): Promise<Map<number, number | null>> {
    const rows = await this.database.manager.findBy(Clock, { environment_id: Any([...environmentIds]) });
    return new Map(rows.map(({ environment_id, corrected_from_ms }) => [environment_id, corrected_from_ms]));
  }

  /** The sender's clock minus the true time, in milliseconds; null unless its runs arrive at a steady offset. */
  async offsetMs(environmentId: number): Promise<number | null> {
    return (await this.load([environmentId])).get(environmentId)?.offsets[0]?.offsetMs ?? null;
  }

  /**
   * A clock that is far behind makes all of an environment's runs look like history. This also notes when such a clock
   * was first corrected, since earlier runs are filed at the wrong time of day, and would teach the wrong usual hours.
   */
  async save(states: ReadonlyMap<number, ClockState>): Promise<void> {
    if (states.size === 0) return;
    await this.database.query(
      `INSERT INTO clocks (environment_id, state, corrected_from_ms)
       SELECT id, value, CASE WHEN NOT live AND latest."offsetMs" < 0 THEN latest."seenAt" END
       FROM json_each($1) JOIN environments ON id = key::integer,
         json_to_record(value -> 'offsets' -> 0) AS latest ("offsetMs" float8, "seenAt" float8)
       ORDER BY id
       ON CONFLICT (environment_id) DO UPDATE SET
         state = excluded.state, corrected_from_ms = coalesce(clocks.corrected_from_ms, excluded.corrected_from_ms)`,
      [JSON.stringify(Object.fromEntries(states))],
    );
  }
}
