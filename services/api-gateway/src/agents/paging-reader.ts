import {
  DAY_MS,
  DEFAULT_ENVIRONMENT,
  IDLE_AFTER_MS,
  isQuietEnvironment,
  type Paging,
  settingsOf,
  UNJUDGED,
} from '@agentdrift/contracts';
import { Config, LagReader, trailingHour } from '@agentdrift/runtime';
import {
  type AgentEnvironment,
  ClockRepository,
  Database,
  DeadLetterRepository,
  IncidentRepository,
  IntegrationRepository,
  ReleaseRepository,
  ReusedIdRepository,
  RouteRepository,
  SilenceRepository,
  SummaryReader,
} from '@agentdrift/store';
import { Injectable } from '@nestjs/common';
import { type FoundAgent, mainEnvironment } from './agent-finder.js';
import { answerPaging } from './paging-answer.js';

/** Gathers what decides whether an agent's drift would page anybody. */
@Injectable()
export class PagingReader {
  constructor(
    private readonly config: Config,
    private readonly database: Database,
    private readonly integrations: IntegrationRepository,
    private readonly routes: RouteRepository,
    private readonly silences: SilenceRepository,
    private readonly releases: ReleaseRepository,
    private readonly incidents: IncidentRepository,
    private readonly summaries: SummaryReader,
    private readonly clocks: ClockRepository,
    private readonly reusedIds: ReusedIdRepository,
    private readonly deadLetters: DeadLetterRepository,
    private readonly lag: LagReader,
  ) {}

  /** Unless one is given, the answer is about the main environment of those that can page. */
  async read({ agent, environments }: FoundAgent, asked: AgentEnvironment | undefined): Promise<Paging> {
    const now = Date.now();
    const settings = settingsOf(agent);
    const { AGENTDRIFT_QUIET_ENVIRONMENTS: quietEnvironments, AGENTDRIFT_MAX_ALERTS } = this.config.settings;
    const canPage = environments.filter(
      ({ name, archived }) => !archived && !isQuietEnvironment(quietEnvironments, name),
    );
    const environment = asked ?? mainEnvironment(canPage) ?? mainEnvironment(environments);
    const name = environment?.name ?? DEFAULT_ENVIRONMENT;
    return answerPaging({
      agent: agent.name,
      environment: name,
      settings,
      traffic: environment?.last_run_at
        ? {
            judgement: environment.judgement ?? UNJUDGED,
            live: environment.live,
            archived: environment.archived,
            lastHour: await this.summaries.total({ agent, environments: [environment] }, trailingHour(now)),
          }
        : undefined,
      activeEnvironments: environments
        .filter(({ last_run_at }) => last_run_at && now - last_run_at.getTime() < IDLE_AFTER_MS)
        .map((active) => active.name),
      quietEnvironments,
      integrations: await this.integrations.list(agent.project_id),
      routes: await this.routes.list(agent.project_id),
      silences: await this.silences.inForce(agent.project_id, now),
      releases: await this.releases.current(agent.id),
      incidents: await this.incidents.open(this.database.manager, agent.id, name),
      maxAlerts: settings.max_alerts ?? AGENTDRIFT_MAX_ALERTS,
      lag: await this.lag.of(agent.project_id),
      clockOffsetMs: environment ? await this.clocks.offsetMs(environment.id) : null,
      reusedIds: environment ? await this.reusedIds.of(environment.id) : null,
      deadLetters: await this.deadLetters.countSince(agent.project_id, new Date(now - DAY_MS)),
    });
  }
}
