import { randomUUID } from 'node:crypto';
import { isoTime, type StoredEpisode } from '@agentdrift/contracts';
import { footprintOf, intendedRelease, overBudget, type WatchedEpisode } from '@agentdrift/engine';
import type { AgentEnvironment } from '@agentdrift/runs';
import { Injectable } from '@nestjs/common';
import type { AgentLock } from '../watch/agent-lock.js';
import { EpisodeRepository } from './episode.repository.js';
import { ReleaseRepository } from './release.repository.js';

/** Stores the watch's episodes with what only the platform knows: their ids, and whether they are past or intended. */
@Injectable()
export class EpisodeService {
  constructor(
    private readonly episodes: EpisodeRepository,
    private readonly releases: ReleaseRepository,
  ) {}

  /**
   * An episode is past unless it is seen open while its environment is live, or it is first seen already over and ended
   * among live runs, which start at `liveFrom`. `justEnded` is false for one that was known to have ended.
   */
  async keep(
    lock: AgentLock,
    environment: AgentEnvironment,
    watched: WatchedEpisode,
    liveFrom = Infinity,
  ): Promise<{ episode: StoredEpisode; justEnded: boolean }> {
    const { baseline, current, ...episode } = watched;
    const endedLive = episode.resolution !== null && Date.parse(episode.resolution.at) >= Math.floor(liveFrom);
    const known = await this.episodes.byOrdinal(lock.tx, environment.id, episode.ordinal);
    const stored = await this.withStanding(lock, environment, {
      id: known?.id ?? randomUUID(),
      past: known?.past ?? !endedLive,
      intended: false,
      found_at: known?.found_at ?? isoTime(lock.now),
      ...footprintOf(environment.agent, environment.name, watched),
      ...episode,
    });
    await this.episodes.save(lock.tx, lock.agent.project_id, environment.id, stored, { baseline, current });
    return { episode: stored, justEnded: stored.resolution !== null && !known?.resolution };
  }

  /** For an open episode that the watch has not changed: live traffic may have resumed, or a release been announced. */
  async refresh(lock: AgentLock, environment: AgentEnvironment, open: StoredEpisode): Promise<StoredEpisode> {
    const stored = await this.withStanding(lock, environment, open);
    if (
      stored.past !== open.past ||
      stored.intended !== open.intended ||
      String(stored.over_budget) !== String(open.over_budget)
    ) {
      await this.episodes.save(lock.tx, lock.agent.project_id, environment.id, stored);
    }
    return stored;
  }

  private async withStanding(
    { tx, agent }: AgentLock,
    { live }: AgentEnvironment,
    episode: StoredEpisode,
  ): Promise<StoredEpisode> {
    const past = episode.past && !(live && episode.resolution === null);
    const releases = await this.releases.current(agent.id, tx);
    const beyond = overBudget(episode, releases);
    return {
      ...episode,
      past,
      intended: intendedRelease(episode, releases) !== undefined,
      over_budget: beyond.length > 0 ? beyond : undefined,
    };
  }
}
