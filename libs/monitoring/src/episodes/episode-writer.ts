import { randomUUID } from 'node:crypto';
import { isoTime, type StoredEpisode } from '@agentdrift/contracts';
import { footprintOf, intendedRelease, overBudget, type WatchedEpisode } from '@agentdrift/engine';
import type { AgentEnvironment } from '@agentdrift/runs';
import { Injectable } from '@nestjs/common';
import type { AgentLock } from '../watch/agent-lock.js';
import { EpisodeRepository } from './episode.repository.js';
import type { Release } from './release.entity.js';
import { ReleaseRepository } from './release.repository.js';

/** An episode from history stops being past once it is open among live runs. The releases say if it was intended. */
function classify(episode: StoredEpisode, { live }: AgentEnvironment, releases: Release[]): StoredEpisode {
  const beyond = overBudget(episode, releases);
  return {
    ...episode,
    past: episode.past && !(live && episode.resolution === null),
    intended: intendedRelease(episode, releases) !== undefined,
    over_budget: beyond.length > 0 ? beyond : undefined,
  };
}

/** Stores the watch's episodes with what the engine does not know: their ids, and whether they are past or intended. */
@Injectable()
export class EpisodeWriter {
  constructor(
    private readonly episodes: EpisodeRepository,
    private readonly releases: ReleaseRepository,
  ) {}

  /**
   * Gives the one that is open, and those that were not yet known to have ended. An episode that is first seen when it is
   * already over is past, unless it ended among live runs, which start at `liveFrom`.
   */
  async save(
    { tx, agent, now }: AgentLock,
    environment: AgentEnvironment,
    changed: readonly WatchedEpisode[],
    liveFrom = Infinity,
  ): Promise<{ open: StoredEpisode | undefined; ended: StoredEpisode[] }> {
    const releases = changed.length > 0 ? await this.releases.current(agent.id, tx) : [];
    const ended: StoredEpisode[] = [];
    let open: StoredEpisode | undefined;
    for (const watched of changed) {
      const { baseline, current, ...found } = watched;
      const endedLive = found.resolution !== null && Date.parse(found.resolution.at) >= Math.floor(liveFrom);
      const known = await this.episodes.byOrdinal(tx, environment.id, found.ordinal);
      const identified = {
        id: known?.id ?? randomUUID(),
        past: known?.past ?? !endedLive,
        intended: false,
        found_at: known?.found_at ?? isoTime(now),
        ...footprintOf(environment.agent, environment.name, watched),
        ...found,
      };
      const episode = classify(identified, environment, releases);
      await this.episodes.save(tx, agent.project_id, environment.id, episode, { baseline, current });
      if (episode.resolution === null) open = episode;
      else if (!known?.resolution) ended.push(episode);
    }
    return { open, ended };
  }

  /** For an open episode that the watch has not changed: live traffic may have resumed, or a release been announced. */
  async refresh({ tx, agent }: AgentLock, environment: AgentEnvironment, open: StoredEpisode): Promise<StoredEpisode> {
    const episode = classify(open, environment, await this.releases.current(agent.id, tx));
    const isChanged =
      episode.past !== open.past ||
      episode.intended !== open.intended ||
      String(episode.over_budget) !== String(open.over_budget);
    if (isChanged) await this.episodes.update(tx, episode);
    return episode;
  }
}
