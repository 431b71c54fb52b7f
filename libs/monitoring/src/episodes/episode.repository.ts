import { type Coincidence, DAY_MS, type StoredEpisode } from '@agentdrift/contracts';
import { coincidences, type Footprint } from '@agentdrift/engine';
import { Database, type Transaction } from '@agentdrift/platform';
import type { TimeRange } from '@agentdrift/runs';
import { Injectable } from '@nestjs/common';
import { Any, type FindOptionsWhere, IsNull, LessThan, MoreThanOrEqual, Or } from 'typeorm';
import { EpisodeRow, type EpisodeSummaries } from './episode.entity.js';

const NEAREST_EPISODES = 200;

type EpisodeColumns = Omit<EpisodeRow, 'project_id' | 'environment_id' | 'summaries'>;

const columnsOf = (episode: StoredEpisode): EpisodeColumns => ({
  id: episode.id,
  ordinal: episode.ordinal,
  past: episode.past,
  onset_at: new Date(episode.onset.at),
  resolved_at: episode.resolution && new Date(episode.resolution.at),
  found_at: new Date(episode.found_at),
  episode,
});

/** Leaves the summaries unread: they are most of a row. */
async function findEpisode(tx: Transaction, where: FindOptionsWhere<EpisodeRow>): Promise<StoredEpisode | undefined> {
  return (await tx.findOne(EpisodeRow, { select: { id: true, episode: true }, where }))?.episode;
}

/** Writers hold the agent's lock. */
@Injectable()
export class EpisodeRepository {
  constructor(private readonly database: Database) {}

  open(environmentId: number, tx: Transaction = this.database.manager): Promise<StoredEpisode | undefined> {
    return findEpisode(tx, { environment_id: environmentId, resolved_at: IsNull() });
  }

  byOrdinal(tx: Transaction, environmentId: number, ordinal: number): Promise<StoredEpisode | undefined> {
    return findEpisode(tx, { environment_id: environmentId, ordinal });
  }

  async find(projectId: number, id: string): Promise<Pick<EpisodeRow, 'episode' | 'summaries'> | undefined> {
    return (await this.database.manager.findOneBy(EpisodeRow, { project_id: projectId, id })) ?? undefined;
  }

  /** Those that were open at some time in the range, latest onset first. With no environments given, the whole project's. */
  async list(
    projectId: number,
    environmentIds: number[] | null,
    range: TimeRange,
    page: { limit: number; offset: number },
  ): Promise<StoredEpisode[]> {
    const rows = await this.database.manager.find(EpisodeRow, {
      select: { id: true, episode: true },
      where: {
        project_id: projectId,
        ...(environmentIds && { environment_id: Any(environmentIds) }),
        onset_at: LessThan(new Date(range.to)),
        resolved_at: Or(IsNull(), MoreThanOrEqual(new Date(range.from))),
      },
      order: { onset_at: 'DESC', ordinal: 'DESC' },
      take: page.limit,
      skip: page.offset,
    });
    return rows.map(({ episode }) => episode);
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

  async save(
    tx: Transaction,
    projectId: number,
    environmentId: number,
    episode: StoredEpisode,
    summaries: EpisodeSummaries,
  ): Promise<void> {
    const row = { ...columnsOf(episode), project_id: projectId, environment_id: environmentId, summaries };
    await tx.upsert(EpisodeRow, row, ['id']);
  }

  /** Keeps the stored summaries. */
  async update(tx: Transaction, episode: StoredEpisode): Promise<void> {
    await tx.update(EpisodeRow, episode.id, columnsOf(episode));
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
    await tx.delete(EpisodeRow, { environment_id: environmentId });
  }

  /** Removes the past episodes that ended before the time, and gives the lowest ordinal that is left, or 1 if that is lower. */
  async removePast(tx: Transaction, environmentId: number, before: number): Promise<number> {
    await tx.delete(EpisodeRow, { environment_id: environmentId, past: true, resolved_at: LessThan(new Date(before)) });
    return Math.min(1, (await tx.minimum(EpisodeRow, 'ordinal', { environment_id: environmentId })) ?? 1);
  }
}
