import { HOUR_MS, MINUTE_MS, type Sparkline, SPARKLINE_HOURS } from '@agentdrift/contracts';
import { Database } from '@agentdrift/platform';
import { floorTo } from '@agentdrift/runs';
import { Injectable } from '@nestjs/common';
import { TOTAL } from './cells.js';

interface Row {
  id: number;
  hours: [bucket: number, runs: number][] | null;
  episodes: [onset: number, end: number | null][] | null;
}

/** Reads only run counts, by the summaries' key, so the cost depends on the page and not on the fleet or its traffic. */
@Injectable()
export class SparklineReader {
  constructor(private readonly database: Database) {}

  async read(agentIds: readonly number[], now: number): Promise<Map<number, Sparkline>> {
    if (agentIds.length === 0) return new Map();
    const from = floorTo(now, HOUR_MS) - (SPARKLINE_HOURS - 1) * HOUR_MS;
    const rows = await this.database.query<Row[]>(
      `SELECT agent.id,
         (SELECT json_agg(json_build_array(bucket_ms, hour.runs)) FROM environments, LATERAL (
            SELECT bucket_ms, runs FROM summaries
            WHERE environment_id = environments.id AND width_minutes = ${HOUR_MS / MINUTE_MS} AND field = $2 AND bucket_ms >= $3
            OFFSET 0) AS hour
          WHERE environments.agent_id = agent.id) AS hours,
         (SELECT json_agg(json_build_array(extract(epoch FROM onset_at) * 1000, extract(epoch FROM resolved_at) * 1000))
          FROM environments JOIN episodes ON environment_id = environments.id
          WHERE environments.agent_id = agent.id AND (resolved_at IS NULL OR resolved_at >= $4)) AS episodes
       FROM unnest($1::integer[]) AS agent (id)`,
      [agentIds, TOTAL, from, new Date(from)],
    );
    const starts = Array.from({ length: SPARKLINE_HOURS }, (_, hour) => from + hour * HOUR_MS);
    const draw = ({ hours, episodes }: Row): Sparkline => {
      const runs = new Map<number, number>();
      for (const [bucket, count] of hours ?? []) runs.set(bucket, (runs.get(bucket) ?? 0) + count);
      return {
        runs: starts.map((start) => runs.get(start) ?? 0),
        drifting: starts.map((start) =>
          (episodes ?? []).some(([onset, end]) => onset < start + HOUR_MS && (end === null || end >= start)),
        ),
      };
    };
    return new Map(rows.map((row) => [row.id, draw(row)]));
  }
}
