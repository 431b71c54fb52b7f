import { Database } from '@agentdrift/platform';
import { Injectable } from '@nestjs/common';
import { Pipeline } from './pipeline.entity.js';

/** Every trace that was ingested before this time is stored. */
export const READ_TO = '(SELECT read_to FROM pipeline)';

export const epochMs = (time: string): string => `(extract(epoch FROM ${time}) * 1000)::float8`;

/** Ingest counts as down once none of its processes has said for this long that it can take traces. */
const INGEST_IS_DOWN = `door_open_at < now() - interval '2 minutes'`;

/** Nothing is known of the agents after this time: what they sent is unread, or could not be sent. */
const KNOWN_TO = `(SELECT least(now(), read_to, CASE WHEN ${INGEST_IS_DOWN} THEN door_open_at END) FROM pipeline)`;

/** How far the pipeline has read, by the time of ingestion. Times are Unix milliseconds. */
@Injectable()
export class PipelineRepository {
  constructor(private readonly database: Database) {}

  /**
   * `readTo` only goes forward. `movedAt` is the last time that every partition with unread messages was seen to move.
   * Gives the stored `readTo`, which another replica may have taken further.
   */
  async advance(readTo: number, movedAt: number): Promise<number> {
    const [[{ at }]] = await this.database.query<[[{ at: number }]]>(
      `UPDATE pipeline SET moved_at = $2, read_to = greatest(nullif(read_to, 'infinity'), $1)
       RETURNING ${epochMs('read_to')} AS at`,
      [new Date(readTo), new Date(movedAt)],
    );
    return at;
  }

  /** For local mode, where a trace is stored before its sender is answered. */
  async markDirect(): Promise<void> {
    await this.database.manager.update(Pipeline, { single: true }, { read_to: () => `'infinity'` });
  }

  async markIngestUp(): Promise<void> {
    await this.database.manager.update(
      Pipeline,
      { single: true },
      {
        ingest_up_at: () => 'now()',
        ingest_back_at: () => `CASE WHEN ${INGEST_IS_DOWN} THEN now() ELSE door_reopened_at END`,
      },
    );
  }

  /** The time up to which the absence of runs is known, and when ingest last came back after being down, or 0. */
  async progress(): Promise<{ knownTo: number; ingestBackAt: number }> {
    const [progress] = await this.database.query<[{ knownTo: number; ingestBackAt: number }]>(
      `SELECT ${epochMs(KNOWN_TO)} AS "knownTo", coalesce(${epochMs('door_reopened_at')}, 0) AS "ingestBackAt" FROM pipeline`,
    );
    return progress;
  }
}
