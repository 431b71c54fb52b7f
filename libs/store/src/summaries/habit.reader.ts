import { HOUR_MS, MINUTE_MS } from '@agentdrift/contracts';
import { type Habit, HABIT_MS, SHORTEST_SILENCE_MS, STEADY_FOR_MS } from '@agentdrift/engine';
import { Injectable } from '@nestjs/common';
import { Database } from '../database.js';
import { FINE_MS } from './buckets.js';

const PAGE = 500;

export interface QuietEnvironment extends Habit {
  id: number;
  agentId: number;
}

const totals = (width: number): string =>
  `summaries WHERE environment_id = quiet.id AND width_minutes = ${width / MINUTE_MS} AND field = '' AND runs > 0`;

@Injectable()
export class HabitReader {
  constructor(private readonly database: Database) {}

  /** The live, monitored environments that have been quiet for a while and are not known to be silent, with their habits. */
  async *quiet(now: number): AsyncGenerator<QuietEnvironment> {
    for (let after = 0; ;) {
      const page = await this.database.query<QuietEnvironment[]>(
        `SELECT id, agent_id AS "agentId", last_ms AS "lastRunAt",
           (SELECT coalesce(json_agg(json_build_object('at', bucket_ms, 'runs', runs) ORDER BY bucket_ms), '[]')
            FROM ${totals(HOUR_MS)} AND bucket_ms >= quiet.last_ms - ${HABIT_MS}) AS hours,
           (SELECT count(*) >= ${STEADY_FOR_MS / FINE_MS}
            FROM ${totals(FINE_MS)} AND bucket_ms > quiet.last_ms - ${STEADY_FOR_MS}) AS steady
         FROM (
           SELECT environments.id, agent_id, (extract(epoch FROM environments.last_run_at) * 1000)::bigint AS last_ms
           FROM environments JOIN agents ON agents.id = agent_id
           WHERE environments.id > $1 AND live AND environments.last_run_at BETWEEN $2 AND $3
             AND environments.judgement ->> 'silent_since' IS NULL AND settings ->> 'monitor' IS DISTINCT FROM 'false'
           ORDER BY environments.id LIMIT ${PAGE}) AS quiet
         ORDER BY id`,
        [after, new Date(now - HABIT_MS), new Date(now - SHORTEST_SILENCE_MS)],
      );
      yield* page;
      if (page.length < PAGE) return;
      after = page.at(-1)!.id;
    }
  }
}
