import { type Coincidence, DAY_MS, type StoredEpisode } from '@agentdrift/contracts';
import { coincidences, type Footprint, type WatchedEpisode } from '@agentdrift/engine';
import { Database, type Transaction } from '@agentdrift/platform';
import type { TimeRange } from '@agentdrift/runs';
import { Injectable } from '@nestjs/common';

export type EpisodeSummaries = Pick<WatchedEpisode, 'baseline' | 'current'>;

const NEAREST_EPISODES = 200;

const episodesOf = (rows: { episode: StoredEpisode }[]): StoredEpisode[] => rows.map(({ episode }) => episode);

/** Writers hold the agent's lock. */
@Injectable()
export class EpisodeRepository {
  constructor(private readonly database: Database) {}

  async open(environmentId: number, tx: Transaction = this.database.manager): Promise<StoredEpisode | undefined> {
    const sql = 'SELECT episode FROM episodes WHERE environment_id = $1 AND resolved_at IS NULL';
    return episodesOf(await tx.query(sql, [environmentId]))[0];
  }

  async byOrdinal(tx: Transaction, environmentId: number, ordinal: number): Promise<StoredEpisode | undefined> {
    const sql = 'SELECT episode FROM episodes WHERE environment_id = $1 AND ordinal = $2';
    return episodesOf(await tx.query(sql, [environmentId, ordinal]))[0];
  }

  async find(
    projectId: number,
    id: string,
  ): Promise<{ episode: StoredEpisode; summaries: EpisodeSummaries } | undefined> {
    const sql = 'SELECT episode, summaries FROM episodes WHERE project_id = $1 AND id = $2';
    return (
      await this.database.query<{ episode: StoredEpisode; summaries: EpisodeSummaries }[]>(sql, [projectId, id])
    )[0];
  }

  /** Those that were open at some time in the range, latest onset first. With no environments given, the whole project's. */
  async list(
    projectId: number,
    environmentIds: number[] | null,
    range: TimeRange,
    page: { limit: number; offset: number },
  ): Promise<StoredEpisode[]> {
    return episodesOf(
      await this.database.query(
        `SELECT episode FROM episodes WHERE project_id = $1 AND ($2::integer[] IS NULL OR environment_id = ANY($2))
           AND onset_at < $4 AND (resolved_at IS NULL OR resolved_at >= $3)
         ORDER BY onset_at DESC, ordinal DESC LIMIT $5 OFFSET $6`,
        [projectId, environmentIds, new Date(range.from), new Date(range.to), page.limit, page.offset],
      ),
    );
  }

  /** Other agents' episodes that began with this one, on a shared model or tool. */
  async coinciding(
    projectId: number,
    episode: StoredEpisode,
    tx: Transaction = this.database.manager,
  ): Promise<Coincidence[]> {
    const at = Date.parse(episode.onset.at);
    const near = await tx.query<Footprint[]>(
      `SELECT footprint.* FROM (
         SELECT episode FROM episodes WHERE project_id = $1 AND onset_at BETWEEN $2 AND $4 AND id <> $5
         ORDER BY abs(extract(epoch FROM onset_at - $3::timestamptz)) LIMIT ${NEAREST_EPISODES}) AS near,
       json_to_record(episode) AS footprint (agent text, environment text, ordinal integer, onset json, models json, tools json)`,
      [projectId, new Date(at - DAY_MS), new Date(at), new Date(at + DAY_MS), episode.id],
    );
    return coincidences(episode, near);
  }

  /** With no summaries, the stored ones stay. */
  async save(
    tx: Transaction,
    projectId: number,
    environmentId: number,
    episode: StoredEpisode,
    summaries?: EpisodeSummaries,
  ): Promise<void> {
    const { id, ordinal, past, onset, resolution, found_at } = episode;
    await tx.query(
      `INSERT INTO episodes (id, project_id, environment_id, ordinal, past, onset_at, resolved_at, found_at, episode, summaries)
       VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, coalesce($10::json, 'null'))
       ON CONFLICT (id) DO UPDATE SET (past, onset_at, resolved_at, episode, summaries) =
         (excluded.past, excluded.onset_at, excluded.resolved_at, excluded.episode, coalesce($10::json, episodes.summaries))`,
      [
        id,
        projectId,
        environmentId,
        ordinal,
        past,
        onset.at,
        resolution?.at,
        found_at,
        JSON.stringify(episode),
        summaries && JSON.stringify(summaries),
      ],
    );
  }

  /** The earliest onset among the episodes that people know of: those that were not past, or that were accepted. */
  async firstKnownOnset(tx: Transaction, environmentId: number): Promise<Date | null> {
    const [{ onset }] = await tx.query<[{ onset: Date | null }]>(
      `SELECT min(onset_at) AS onset FROM episodes
       WHERE environment_id = $1 AND (NOT past OR episode -> 'resolution' ->> 'reason' = 'accepted')`,
      [environmentId],
    );
    return onset;
  }

  async removeAll(tx: Transaction, environmentId: number): Promise<void> {
    await tx.query('DELETE FROM episodes WHERE environment_id = $1', [environmentId]);
  }

  /** Removes the past episodes that ended before the time, and gives the lowest ordinal that is left. */
  async removePast(tx: Transaction, environmentId: number, before: number): Promise<number> {
    await tx.query('DELETE FROM episodes WHERE environment_id = $1 AND past AND resolved_at < $2', [
      environmentId,
      new Date(before),
    ]);
    const sql = 'SELECT least(min(ordinal), 1) AS ordinal FROM episodes WHERE environment_id = $1';
    return (await tx.query<[{ ordinal: number }]>(sql, [environmentId]))[0].ordinal;
  }
}
