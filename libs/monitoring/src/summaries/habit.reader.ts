import { HOUR_MS, MINUTE_MS } from '@agentdrift/contracts';
import { type Habit, HABIT_MS, SHORTEST_SILENCE_MS, STEADY } from '@agentdrift/engine';
import { Database } from '@agentdrift/platform';
import { epochMs, FINE_MS } from '@agentdrift/runs';
import { Injectable } from '@nestjs/common';

const PAGE = 500;

export interface QuietEnvironment extends Habit {
  id: number;
  agentId: number;
  /** When ingest last received a live run. */
  lastReceivedAt: number;
  /** How long after its start a run may still be under way, or wait for its sender's next upload. */
  usualDelayMs: number;
  /** Its status is `stable` or `warn`. */
  seemsCalm: boolean;
}

const totals = (width: number): string =>
  `summaries WHERE environment_id = quiet.id AND width_minutes = ${width / MINUTE_MS} AND field = '' AND runs > 0`;

/** The pause before each five minutes that had runs, in the steady stretch. The first is taken from the stretch's start. */
const RECENT_PAUSES = `
  SELECT first_ms - lag(last_ms, 1, greatest(quiet.last_ms - ${STEADY.forMs}, habit.first_ms)) OVER (ORDER BY bucket_ms) AS ms
  FROM ${totals(FINE_MS)} AND bucket_ms > quiet.last_ms - ${STEADY.forMs + FINE_MS}`;

@Injectable()
export class HabitReader {
  constructor(private readonly database: Database) {}

  /**
   * The live, monitored environments that had been quiet for a while at the given time, with their habits. It leaves out
   * those that have alerted as silent, and those whose runs wait for a look.
   */
  async *quiet(at: number): AsyncGenerator<QuietEnvironment> {
    for (let after = 0; ;) {
      const page = await this.database.query<QuietEnvironment[]>(
        `SELECT id, agent_id AS "agentId", last_ms AS "lastRunAt", first_ms AS "firstRunAt", hours,
           ${epochMs('coalesce(last_received_at, last_run_at)')} AS "lastReceivedAt",
           greatest(${epochMs('last_ended_at')} - last_ms, 0) + upload_pause_ms AS "usualDelayMs",
           judgement ->> 'status' IN ('stable', 'warn') AS "seemsCalm",
           (SELECT coalesce(max(ms) <= ${STEADY.pauseMs}, false) FROM (${RECENT_PAUSES}) AS pauses) AS steady
         FROM (
           SELECT environments.*, (extract(epoch FROM environments.last_run_at) * 1000)::bigint AS last_ms,
             corrected_from_ms
           FROM environments JOIN agents ON agents.id = agent_id LEFT JOIN clocks ON environment_id = environments.id
           WHERE environments.id > $1 AND live AND environments.last_run_at BETWEEN $2 AND $3
             AND (environments.judgement ->> 'silent_since' IS NULL OR environments.judgement ->> 'idle' = 'true')
             AND settings ->> 'monitor' IS DISTINCT FROM 'false'
             AND NOT EXISTS (
               SELECT FROM arrivals WHERE agent_id = agents.id AND environment_id = environments.id AND kind = 'new'
                 AND fingerprints IS NOT NULL)
           ORDER BY environments.id LIMIT ${PAGE}) AS quiet,
         LATERAL (
           SELECT coalesce(json_agg(json_build_object('at', bucket_ms, 'runs', runs) ORDER BY bucket_ms), '[]') AS hours,
             coalesce(min(first_ms), quiet.last_ms) AS first_ms
           FROM ${totals(HOUR_MS)}
             AND bucket_ms >= greatest(quiet.last_ms - ${HABIT_MS}, corrected_from_ms - ${HOUR_MS})) AS habit
         ORDER BY id`,
        [after, new Date(at - HABIT_MS), new Date(at - SHORTEST_SILENCE_MS)],
      );
      yield* page;
      if (page.length < PAGE) return;
      after = page.at(-1)!.id;
    }
  }
}
