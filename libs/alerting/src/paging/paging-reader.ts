import {
  DAY_MS,
  DEFAULT_ENVIRONMENT,
  IDLE_AFTER_MS,
  isQuietEnvironment,
  type Paging,
  settingsOf,
  UNJUDGED,
} from '@agentdrift/contracts';
import { DeadLetterRepository } from '@agentdrift/intake';
import {
  type FoundAgent,
  mainEnvironment,
  ReleaseRepository,
  SummaryReader,
  trailingHour,
} from '@agentdrift/monitoring';
import { Config, Database } from '@agentdrift/platform';
import { type AgentEnvironment, ClockRepository, ReusedIdRepository } from '@agentdrift/runs';
import { Injectable } from '@nestjs/common';
import { IncidentRepository } from '../incidents/incident.repository.js';
import { LagReader } from '../pipeline-lag/lag-reader.js';
import { IntegrationRepository } from '../routing/integration.repository.js';
import { RouteRepository } from '../routing/route.repository.js';
import { SilenceRepository } from '../routing/silence.repository.js';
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

  /** If no environment is asked for, the answer is about the main one of those that can page. */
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
