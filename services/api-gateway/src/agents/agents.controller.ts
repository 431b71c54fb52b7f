import { Caller, type Principal } from '@agentdrift/access';
import { PagingReader } from '@agentdrift/alerting';
import {
  type AgentList,
  agentListSchema,
  type AgentsQuery,
  agentsQuerySchema,
  type CompareQuery,
  compareQuerySchema,
  type DriftQuery,
  driftQuerySchema,
  type DriftReport,
  driftReportSchema,
  type EnvironmentQuery,
  environmentQuerySchema,
  type Paging,
  pagingSchema,
  type Report,
  reportSchema,
  type VersionList,
  versionListSchema,
} from '@agentdrift/contracts';
import { AgentFinder, AgentLister, named, Reports } from '@agentdrift/monitoring';
import { API_ROOT, Endpoint } from '@agentdrift/platform';
import { Controller, Param, Query } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';

@ApiTags('Agents')
@Controller(`${API_ROOT}/agents`)
export class AgentsController {
  constructor(
    private readonly agents: AgentLister,
    private readonly finder: AgentFinder,
    private readonly reports: Reports,
    private readonly paging: PagingReader,
  ) {}

  @Endpoint('GET', '', {
    summary: 'List agents with their status',
    permission: 'drift:read',
    response: agentListSchema,
  })
  list(@Caller() { project }: Principal, @Query({ schema: agentsQuerySchema }) query: AgentsQuery): Promise<AgentList> {
    return this.agents.list(project.id, query);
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
    const found = await this.finder.find(caller, name);
    const report = await this.reports.drift(found, query);
    const environment = found.environments.find((candidate) => candidate.name === report.environment);
    return { ...report, paging: await this.paging.read(found, environment) };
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
    return this.reports.versions(await this.finder.find(caller, name, query.environment));
  }
}
