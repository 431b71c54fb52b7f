import { Caller, type Principal } from '@agentdrift/access';
import {
  type EnvironmentQuery,
  environmentQuerySchema,
  type EpisodeDetail,
  episodeDetailSchema,
  type EpisodeList,
  episodeListSchema,
  type EpisodesQuery,
  episodesQuerySchema,
  type StoredEpisode,
  storedEpisodeSchema,
  type VerdictList,
  verdictListSchema,
} from '@agentdrift/contracts';
import {
  AgentFinder,
  BaselineService,
  EpisodeRepository,
  EpisodeViews,
  named,
  SaveGate,
  VerdictRepository,
} from '@agentdrift/monitoring';
import { API_ROOT, Endpoint, Problem } from '@agentdrift/platform';
import { timeRange } from '@agentdrift/runs';
import { Controller, Param, Query } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { z } from 'zod';

const VERDICTS_LISTED = 100;

const noEpisode = (id: string): Problem => new Problem(404, `The project has no episode ${id}.`);

@ApiTags('Episodes')
@Controller(API_ROOT)
export class EpisodesController {
  constructor(
    private readonly finder: AgentFinder,
    private readonly episodes: EpisodeRepository,
    private readonly views: EpisodeViews,
    private readonly baselines: BaselineService,
    private readonly verdicts: VerdictRepository,
    private readonly gate: SaveGate,
  ) {}

  @Endpoint('GET', 'agents/:name/episodes', {
    summary: "List an agent's episodes",
    permission: 'drift:read',
    response: episodeListSchema,
  })
  async list(
    @Caller() caller: Principal,
    @Param('name') name: string,
    @Query({ schema: episodesQuerySchema }) query: EpisodesQuery,
  ): Promise<EpisodeList> {
    const { environments } = await this.finder.find(caller, name, query.environment);
    const stored = await this.episodes.list(
      caller.project.id,
      environments.map(({ id }) => id),
      timeRange(query),
      query,
    );
    const episodes = [];
    for (const episode of stored) episodes.push(await this.views.view(caller.project.id, episode));
    return { episodes };
  }

  @Endpoint('GET', 'episodes/:id', {
    summary: 'One episode, with its report',
    permission: 'drift:read',
    response: episodeDetailSchema,
  })
  async read(@Caller() { project }: Principal, @Param('id', { schema: z.uuid() }) id: string): Promise<EpisodeDetail> {
    const found = await this.views.withReport(project.id, id);
    if (!found) throw noEpisode(id);
    return { ...found.view, report: found.report };
  }

  @Endpoint('POST', 'episodes/:id/accept', {
    summary: "Accept an open episode's behaviour as the new normal",
    description:
      'A pinned baseline moves to the runs since its onset. Answers 409 if it has ended, also when a further change has superseded it.',
    permission: 'agents:operate',
    response: storedEpisodeSchema,
  })
  async accept(@Caller() caller: Principal, @Param('id', { schema: z.uuid() }) id: string): Promise<StoredEpisode> {
    const episode = (await this.episodes.find(caller.project.id, id))?.episode;
    if (!episode) throw noEpisode(id);
    return this.finder.change(await this.finder.find(caller, episode.agent), async (lock) => {
      const environment = named(lock.environments, episode.environment);
      const open = await this.episodes.open(environment.id, lock.tx);
      if (open?.id !== id) throw new Problem(409, `The episode ${id} has already ended.`);
      await this.gate.noteOverride(caller, lock, [environment]);
      return this.baselines.accept(lock, environment, open, caller.actor);
    });
  }

  @Endpoint('GET', 'agents/:name/verdicts', {
    summary: `An agent's latest ${VERDICTS_LISTED} changes of status or findings`,
    permission: 'drift:read',
    response: verdictListSchema,
  })
  async listVerdicts(
    @Caller() caller: Principal,
    @Param('name') name: string,
    @Query({ schema: environmentQuerySchema }) query: EnvironmentQuery,
  ): Promise<VerdictList> {
    const { agent } = await this.finder.find(caller, name, query.environment);
    const verdicts = await this.verdicts.list(agent.id, VERDICTS_LISTED);
    return { verdicts: verdicts.filter(({ environment }) => environment === (query.environment ?? environment)) };
  }
}
