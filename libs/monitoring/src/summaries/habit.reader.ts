import { HOUR_MS, MINUTE_MS } from '@agentdrift/contracts';
import { type Habit, HABIT_MS, SHORTEST_SILENCE_MS, STEADY } from '@agentdrift/engine';
import { Database } from '@agentdrift/platform';
import { ArrivalRepository, ClockRepository, epochMs, FINE_MS } from '@agentdrift/runs';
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

/** Reads the habits of quiet environments: when they usually have runs, and so whether a pause is a surprise. */
@Injectable()
export class HabitReader {
  constructor(
    private readonly database: Database,
    private readonly arrivals: ArrivalRepository,
    private readonly clocks: ClockRepository,
  ) {}

  /**
   * The live, monitored environments that had been quiet for a while at the given time, with their habits. It leaves out
   * those that have alerted as silent, and those whose runs wait for a look.
   */
  async *quiet(at: number): AsyncGenerator<QuietEnvironment> {
    for (let after = 0; ;) {
      const page = await this.database.query<{ id: number; agent_id: number }[]>(
        `SELECT environments.id, agent_id FROM environments JOIN agents ON agents.id = agent_id
         WHERE environments.id > $1 AND live AND environments.last_run_at BETWEEN $2 AND $3
           AND (environments.judgement ->> 'silent_since' IS NULL OR environments.judgement ->> 'idle' = 'true')
           AND settings ->> 'monitor' IS DISTINCT FROM 'false'
         ORDER BY environments.id LIMIT ${PAGE}`,
        [after, new Date(at - HABIT_MS), new Date(at - SHORTEST_SILENCE_MS)],
      );
      if (page.length === 0) return;
      const waiting = await this.arrivals.environmentsWithNewRuns(page.map(({ agent_id }) => agent_id));
      yield* await this.habits(page.map(({ id }) => id).filter((id) => !waiting.has(id)));
      after = page.at(-1)!.id;
    }
  }

  /**
   * It reads the environments' rows again, because a look may have taken their waiting runs since they were found quiet.
   * Runs from before a clock was corrected lie at the wrong time of day, and are left out.
   */
  private async habits(ids: readonly number[]): Promise<QuietEnvironment[]> {
    const correctedFrom = await this.clocks.correctedFrom(ids);
    return this.database.query(
      `SELECT id, agent_id AS "agentId", last_ms AS "lastRunAt", first_ms AS "firstRunAt", hours,
         ${epochMs('coalesce(last_received_at, last_run_at)')} AS "lastReceivedAt",
         greatest(${epochMs('last_ended_at')} - last_ms, 0) + upload_pause_ms AS "usualDelayMs",
         judgement ->> 'status' IN ('stable', 'warn') AS "seemsCalm",
         (SELECT coalesce(max(ms) <= ${STEADY.pauseMs}, false) FROM (${RECENT_PAUSES}) AS pauses) AS steady
       FROM (
         SELECT *, (extract(epoch FROM last_run_at) * 1000)::bigint AS last_ms
         FROM unnest($1::integer[], $2::bigint[]) AS wanted (id, corrected_from_ms) JOIN environments USING (id)
         WHERE live) AS quiet,
       LATERAL (
         SELECT coalesce(json_agg(json_build_object('at', bucket_ms, 'runs', runs) ORDER BY bucket_ms), '[]') AS hours,
           coalesce(min(first_ms), quiet.last_ms) AS first_ms
         FROM ${totals(HOUR_MS)}
           AND bucket_ms >= greatest(quiet.last_ms - ${HABIT_MS}, corrected_from_ms - ${HOUR_MS})) AS habit
       ORDER BY id`,
      [ids, ids.map((id) => correctedFrom.get(id) ?? null)],
    );
  }
}
