import type { Principal } from '@agentdrift/access';
import type { EpisodesQuery, EpisodeView, Report, StoredEpisode, Verdict } from '@agentdrift/contracts';
import { compare, scoreFindings } from '@agentdrift/engine';
import { Problem } from '@agentdrift/platform';
import { timeRange } from '@agentdrift/runs';
import { Injectable } from '@nestjs/common';
import { AgentFinder, type FoundAgent, named } from '../agent-finder.js';
import { BaselineService } from '../baselines/baseline.service.js';
import { SaveGate } from '../settings/save-gate.js';
import { VerdictRepository } from '../watch/verdict.repository.js';
import { WatchService } from '../watch/watch.service.js';
import { EpisodeRepository } from './episode.repository.js';

export const VERDICTS_LISTED = 100;

const noEpisode = (id: string): Problem => new Problem(404, `The project has no episode ${id}.`);

/** A person's requests to read and accept episodes. */
@Injectable()
export class EpisodeService {
  constructor(
    private readonly finder: AgentFinder,
    private readonly episodes: EpisodeRepository,
    private readonly verdicts: VerdictRepository,
    private readonly baselines: BaselineService,
    private readonly watches: WatchService,
    private readonly gate: SaveGate,
  ) {}

  async list({ agent, environments }: FoundAgent, query: EpisodesQuery): Promise<EpisodeView[]> {
    const ids = environments.map(({ id }) => id);
    const views = [];
    for (const episode of await this.episodes.list(agent.project_id, ids, timeRange(query), query))
      views.push(await this.view(agent.project_id, episode));
    return views;
  }

  async read(projectId: number, id: string): Promise<EpisodeView & { report: Report }> {
    const found = await this.withReport(projectId, id);
    if (!found) throw noEpisode(id);
    return { ...found.view, report: found.report };
  }

  /** The report has the episode's own findings, over the tables of its baseline and the runs since its onset. */
  async withReport(projectId: number, id: string): Promise<{ view: EpisodeView; report: Report } | undefined> {
    const found = await this.episodes.find(projectId, id);
    if (!found) return undefined;
    const { findings, explanation } = found.episode;
    const tables = compare(found.summaries.baseline, found.summaries.current);
    const signals = tables.signals.map((row) => ({
      ...row,
      severity: findings.find(({ signal }) => signal === row.signal)?.severity ?? null,
    }));
    return {
      view: await this.view(projectId, found.episode),
      report: { ...tables, status: 'drift', findings, ...scoreFindings(findings), signals, explanation },
    };
  }

  async accept(caller: Principal, id: string): Promise<StoredEpisode> {
    const episode = (await this.episodes.find(caller.project.id, id))?.episode;
    if (!episode) throw noEpisode(id);
    return this.finder.change(await this.finder.find(caller, episode.agent), async (lock) => {
      const drifting = named(lock.environments, episode.environment);
      const open = await this.episodes.open(drifting.id, lock.tx);
      if (open?.id !== id) throw new Problem(409, `The episode ${id} has already ended.`);
      await this.gate.noteOverride(caller, lock, [drifting]);
      const { environment, accepted } = await this.baselines.accept(lock, drifting, open, caller.actor);
      await this.watches.saveAgent(lock, [environment]);
      return accepted;
    });
  }

  /** The agent's latest verdicts, newest first, or those among them that are about one environment. */
  async listVerdicts({ agent }: FoundAgent, environment: string | undefined): Promise<Verdict[]> {
    const verdicts = await this.verdicts.list(agent.id, VERDICTS_LISTED);
    return verdicts.filter((verdict) => environment === undefined || verdict.environment === environment);
  }

  private async view(projectId: number, episode: StoredEpisode): Promise<EpisodeView> {
    return { ...episode, coinciding: await this.episodes.coinciding(projectId, episode) };
  }
}
