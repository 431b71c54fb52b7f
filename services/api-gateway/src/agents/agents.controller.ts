import { Caller, type Principal } from '@agentdrift/access';
import { PagingReader } from '@agentdrift/alerting';
import {
  type AgentList,
  agentListSchema,
  type AgentsQuery,
  type AgentSummary,
  agentsQuerySchema,
  type CompareQuery,
  compareQuerySchema,
  type DriftQuery,
  driftQuerySchema,
  type DriftReport,
  driftReportSchema,
  type EnvironmentQuery,
  environmentQuerySchema,
  isoTime,
  type Paging,
  pagingSchema,
  type Report,
  reportSchema,
  settingsOf,
  SPARKLINES_PER_PAGE,
  UNJUDGED,
  type VersionList,
  versionListSchema,
} from '@agentdrift/contracts';
import { AgentFinder, named, SparklineReader, SummaryReader } from '@agentdrift/monitoring';
import { API_ROOT, Endpoint } from '@agentdrift/platform';
import { AgentRepository, type ListedAgent, ReusedIdRepository } from '@agentdrift/runs';
import { Controller, Param, Query } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { Reports } from './reports.js';

function agentSummary(agent: ListedAgent, dropped_runs = 0): AgentSummary {
  const { name, runs, pending_runs, last_run_at } = agent;
  const { status, score, findings, collected, silent_since } = agent.judgement ?? UNJUDGED;
  const { monitor } = settingsOf(agent);
  return {
    name,
    status,
    score,
    runs,
    findings,
    pending_runs,
    dropped_runs,
    last_run_at: last_run_at?.toISOString() ?? null,
    monitor,
    collected,
    silent_since,
  };
}

@ApiTags('Agents')
@Controller(`${API_ROOT}/agents`)
export class AgentsController {
  constructor(
    private readonly agents: AgentRepository,
    private readonly finder: AgentFinder,
    private readonly reports: Reports,
    private readonly paging: PagingReader,
    private readonly reusedIds: ReusedIdRepository,
    private readonly sparklines: SparklineReader,
    private readonly summaries: SummaryReader,
  ) {}

  @Endpoint('GET', '', {
    summary: 'List agents with their status',
    permission: 'drift:read',
    response: agentListSchema,
  })
  async list(
    @Caller() { project }: Principal,
    @Query({ schema: agentsQuerySchema }) query: AgentsQuery,
  ): Promise<AgentList> {
    const agents = await this.agents.list(project.id, query);
    const statuses = await this.agents.countByStatus(project.id, query.search);
    const dropped = await this.reusedIds.byAgent(project.id);
    const drawn = query.limit <= SPARKLINES_PER_PAGE ? agents.map(({ id }) => id) : [];
    const sparklines = await this.sparklines.read(drawn, Date.now());
    return {
      agents: agents.map((agent) => ({
        ...agentSummary(agent, dropped.get(agent.id)),
        sparkline: sparklines.get(agent.id),
      })),
      total: query.status ? statuses[query.status] : Object.values(statuses).reduce((sum, count) => sum + count),
      statuses,
    };
  }

  @Endpoint('GET', ':name/drift', {
    summary: "An agent's drift report",
    description:
      'The open episode, or else the latest window. With `window` or `baseline`, one comparison of those windows.',
    permission: 'drift:read',
    response: driftReportSchema,
  })
  async drift(
    @Caller() caller: Principal,
    @Param('name') name: string,
    @Query({ schema: driftQuerySchema }) query: DriftQuery,
  ): Promise<DriftReport> {
    return this.reports.drift(await this.finder.find(caller, name), query);
  }

  @Endpoint('GET', ':name/paging', {
    summary: 'Whether a drift would page anybody, and if not, why not',
    description: 'With no `environment`, it is about production, or else the busiest one that is not quiet.',
    permission: 'drift:read',
    response: pagingSchema,
  })
  async wouldPage(
    @Caller() caller: Principal,
    @Param('name') name: string,
    @Query({ schema: environmentQuerySchema }) { environment }: EnvironmentQuery,
  ): Promise<Paging> {
    const found = await this.finder.find(caller, name);
    return this.paging.read(found, environment === undefined ? undefined : named(found.environments, environment));
  }

  @Endpoint('GET', ':name/compare', {
    summary: 'Compare two values of a version field',
    permission: 'drift:read',
    response: reportSchema,
  })
  async compare(
    @Caller() caller: Principal,
    @Param('name') name: string,
    @Query({ schema: compareQuerySchema }) query: CompareQuery,
  ): Promise<Report> {
    return this.reports.compare(await this.finder.find(caller, name, query.environment), query);
  }

  @Endpoint('GET', ':name/versions', {
    summary: 'List the version values seen, oldest first',
    permission: 'drift:read',
    response: versionListSchema,
  })
  async versions(
    @Caller() caller: Principal,
    @Param('name') name: string,
    @Query({ schema: environmentQuerySchema }) query: EnvironmentQuery,
  ): Promise<VersionList> {
    const seen = await this.summaries.values(await this.finder.find(caller, name, query.environment));
    return {
      versions: seen.map(({ first, last, ...value }) => ({
        ...value,
        first_seen: isoTime(first),
        last_seen: isoTime(last),
      })),
    };
  }
}
