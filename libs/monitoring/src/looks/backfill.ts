import { settingsOf } from '@agentdrift/contracts';
import { HistoryReplay, type Look, type WatchedEpisode } from '@agentdrift/engine';
import { type AgentEnvironment, ALL_TIME, ArrivalRepository, RunReader } from '@agentdrift/runs';
import { Injectable } from '@nestjs/common';
import { PinRepository } from '../baselines/pin.repository.js';
import { EpisodeWriter } from '../episodes/episode-writer.js';
import { EpisodeRepository } from '../episodes/episode.repository.js';
import type { AgentLock } from '../watch/agent-lock.js';
import { decide } from '../watch/decisions.js';
import { WatchService } from '../watch/watch.service.js';

const PAGE_RUNS = 5000;
/** Bounds the time for which a rebuild holds the agent's lock. */
const MAX_RUNS = 500_000;

/** Judges an environment's stored runs again, in order, after history has arrived out of order. */
@Injectable()
export class Backfill {
  constructor(
    private readonly runs: RunReader,
    private readonly arrivals: ArrivalRepository,
    private readonly episodes: EpisodeRepository,
    private readonly pins: PinRepository,
    private readonly episodeWriter: EpisodeWriter,
    private readonly watches: WatchService,
  ) {}

  /**
   * Replaces the past episodes. The watch itself is replaced too, unless a person has pinned it, been alerted by it or
   * accepted its episode, or the runs are too many to read to the end. Gives the changed environment if it was.
   */
  async rebuild(lock: AgentLock, environment: AgentEnvironment): Promise<AgentEnvironment | undefined> {
    const { tx } = lock;
    const known = await this.episodes.firstKnownOnset(tx, environment.id);
    const { look, reached } = await this.replay(lock, environment, known?.getTime() ?? ALL_TIME.to);
    if (reached === ALL_TIME.to && !(await this.pins.find(environment.id, tx))) {
      await this.episodes.removeAll(tx, environment.id);
      const watch = await this.watches.load(lock, environment);
      return (await this.watches.save(lock, watch, decide(watch, look))).environment;
    }
    // The watch goes on counting its own ordinals upwards, so these take the ones below.
    const over = look.episodes.filter(({ resolution }) => resolution !== null);
    const shift = (await this.episodes.removePast(tx, environment.id, reached)) - over.length - 1;
    const renumbered = over.map((episode) => ({
      ...episode,
      ordinal: episode.ordinal + shift,
      supersedes: episode.supersedes && episode.supersedes + shift,
    }));
    await this.episodeWriter.save(lock, environment, renumbered);
    return undefined;
  }

  private async replay(
    { tx, agent, now, knownTo = now }: AgentLock,
    environment: AgentEnvironment,
    to: number,
  ): Promise<{ look: Look; reached: number }> {
    const replay = new HistoryReplay(settingsOf(agent));
    const ended: WatchedEpisode[] = [];
    // A run that is still queued is left to the look that takes it, or it would be judged twice.
    const withoutQueued = this.arrivals.withoutQueued(tx, agent.id, environment);
    let reached = to;
    let read = 0;
    for await (const page of this.runs.pages(
      { environments: [environment], limit: PAGE_RUNS, countedOnly: true, to },
      tx,
    )) {
      ended.push(...replay.add(await withoutQueued(page.map(({ fingerprint }) => fingerprint))));
      if ((read += page.length) < MAX_RUNS) continue;
      reached = page.at(-1)!.fingerprint.started_at;
      break;
    }
    const look = replay.finish(knownTo);
    return { look: { ...look, episodes: [...ended, ...look.episodes] }, reached };
  }
}
