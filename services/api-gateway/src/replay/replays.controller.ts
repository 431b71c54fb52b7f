import { Caller, may, type Principal } from '@agentdrift/access';
import {
  ACTIVE_REPLAY_STATUSES,
  type NewReplay,
  newReplaySchema,
  type ReplayList,
  replayListSchema,
  type ReplayResultList,
  replayResultListSchema,
  type ReplayResultsQuery,
  replayResultsQuerySchema,
  replaySchema,
  type ReplayStatus,
  type ReplayView,
} from '@agentdrift/contracts';
import { AgentFinder } from '@agentdrift/monitoring';
import { API_ROOT, Endpoint, Problem } from '@agentdrift/platform';
import {
  ReplayRepository,
  ReplayResultRepository,
  ReplaySettingsRepository,
  ReplaySpendingRepository,
  ReplayStarter,
} from '@agentdrift/replay';
import { Body, Controller, Param, Query } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { z } from 'zod';

const Id = (): ParameterDecorator => Param('id', { schema: z.uuid() });

const Control = (verb: string, summary: string): MethodDecorator =>
  Endpoint('POST', `replays/:id/${verb}`, {
    summary,
    description: 'Answers 409 if it has ended.',
    permission: 'agents:operate',
    response: replaySchema,
  });

@ApiTags('Replay')
@Controller(API_ROOT)
export class ReplaysController {
  constructor(
    private readonly finder: AgentFinder,
    private readonly starter: ReplayStarter,
    private readonly replays: ReplayRepository,
    private readonly results: ReplayResultRepository,
    private readonly settings: ReplaySettingsRepository,
    private readonly spending: ReplaySpendingRepository,
  ) {}

  @Endpoint('POST', 'agents/:name/replays', {
    summary: "Replay an agent's sessions",
    description:
      'With no `target` or `variant` it is a self-run. Answers 409 if replay is off or there are no sessions.',
    permission: 'agents:operate',
    status: 202,
    response: replaySchema,
  })
  async start(
    @Caller() caller: Principal,
    @Param('name') name: string,
    @Body({ schema: newReplaySchema }) request: NewReplay,
  ): Promise<ReplayView> {
    return this.read(caller, await this.starter.start(caller, name, request));
  }

  @Endpoint('GET', 'agents/:name/replays', {
    summary: "An agent's replays, schedule and spending",
    permission: 'drift:read',
    response: replayListSchema,
  })
  async list(@Caller() caller: Principal, @Param('name') name: string): Promise<ReplayList> {
    const { agent } = await this.finder.find(caller, name);
    const { next_run_at, failures, suspended_at } = await this.settings.schedule(agent);
    return {
      replays: await this.replays.list(agent),
      schedule: {
        next_run_at: next_run_at?.toISOString() ?? null,
        failures,
        suspended_at: suspended_at?.toISOString() ?? null,
      },
      spent_today_usd: await this.spending.today(agent),
    };
  }

  @Endpoint('GET', 'replays/:id', { summary: 'One replay', permission: 'drift:read', response: replaySchema })
  async read(@Caller() { project }: Principal, @Id() id: string): Promise<ReplayView> {
    const replay = await this.replays.find(project.id, id);
    if (!replay) throw new Problem(404, `The project has no replay ${id}.`);
    return replay;
  }

  @Endpoint('GET', 'replays/:id/results', {
    summary: "A replay's recorded and new answers, side by side",
    permission: 'drift:read',
    response: replayResultListSchema,
  })
  async listResults(
    @Caller() caller: Principal,
    @Id() id: string,
    @Query({ schema: replayResultsQuerySchema }) query: ReplayResultsQuery,
  ): Promise<ReplayResultList> {
    await this.read(caller, id);
    return { results: await this.results.list(caller.project.id, id, query, may(caller, 'text:read')) };
  }

  @Control('pause', 'Pause a replay; the calls in flight still finish')
  pause(@Caller() caller: Principal, @Id() id: string): Promise<ReplayView> {
    return this.move(caller, id, ['pending', 'running'], 'paused');
  }

  @Control('resume', 'Resume a paused replay')
  resume(@Caller() caller: Principal, @Id() id: string): Promise<ReplayView> {
    return this.move(caller, id, ['paused'], 'pending');
  }

  @Control('cancel', 'Cancel a replay; its results so far are kept')
  cancel(@Caller() caller: Principal, @Id() id: string): Promise<ReplayView> {
    return this.move(caller, id, ACTIVE_REPLAY_STATUSES, 'cancelled');
  }

  /** Asking twice is no error. */
  private async move(
    caller: Principal,
    id: string,
    from: readonly ReplayStatus[],
    to: ReplayStatus,
  ): Promise<ReplayView> {
    const moved = await this.replays.move(caller.project.id, id, from, to);
    const replay = await this.read(caller, id);
    if (moved || replay.status === to || replay.finished_at === null) return replay;
    throw new Problem(409, `The replay ${id} has ended: it is ${replay.status}.`);
  }
}
