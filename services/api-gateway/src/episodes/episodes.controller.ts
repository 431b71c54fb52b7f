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
import { AgentFinder, EpisodeService, VERDICTS_LISTED } from '@agentdrift/monitoring';
import { API_ROOT, Endpoint } from '@agentdrift/platform';
import { Controller, Param, Query } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { z } from 'zod';

@ApiTags('Episodes')
@Controller(API_ROOT)
export class EpisodesController {
  constructor(
    private readonly finder: AgentFinder,
    private readonly episodes: EpisodeService,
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
    return { episodes: await this.episodes.list(await this.finder.find(caller, name, query.environment), query) };
  }

  @Endpoint('GET', 'episodes/:id', {
    summary: 'One episode, with its report',
    permission: 'drift:read',
    response: episodeDetailSchema,
  })
  read(@Caller() { project }: Principal, @Param('id', { schema: z.uuid() }) id: string): Promise<EpisodeDetail> {
    return this.episodes.read(project.id, id);
  }

  @Endpoint('POST', 'episodes/:id/accept', {
    summary: "Accept an open episode's behaviour as the new normal",
    description:
      'A pinned baseline moves to the runs since its onset. Answers 409 if it has ended, also when a further change has superseded it.',
    permission: 'agents:operate',
    response: storedEpisodeSchema,
  })
  accept(@Caller() caller: Principal, @Param('id', { schema: z.uuid() }) id: string): Promise<StoredEpisode> {
    return this.episodes.accept(caller, id);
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
    const found = await this.finder.find(caller, name, query.environment);
    return { verdicts: await this.episodes.listVerdicts(found, query.environment) };
  }
}
