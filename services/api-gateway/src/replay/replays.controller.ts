import { Caller, type Principal } from '@agentdrift/access';
import {
  type NewReplay,
  newReplaySchema,
  type ReplayList,
  replayListSchema,
  type ReplayResultList,
  replayResultListSchema,
  type ReplayResultsQuery,
  replayResultsQuerySchema,
  replaySchema,
  type ReplayView,
} from '@agentdrift/contracts';
import { API_ROOT, Endpoint } from '@agentdrift/platform';
import { ReplayService } from '@agentdrift/replay';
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
  constructor(private readonly replays: ReplayService) {}

  @Endpoint('POST', 'agents/:name/replays', {
    summary: "Replay an agent's sessions",
    description:
      'With no `target` or `variant` it is a self-run. Answers 409 if replay is off or there are no sessions.',
    permission: 'agents:operate',
    status: 202,
    response: replaySchema,
  })
  start(
    @Caller() caller: Principal,
    @Param('name') name: string,
    @Body({ schema: newReplaySchema }) request: NewReplay,
  ): Promise<ReplayView> {
    return this.replays.start(caller, name, request);
  }

  @Endpoint('GET', 'agents/:name/replays', {
    summary: "An agent's replays, schedule and spending",
    permission: 'drift:read',
    response: replayListSchema,
  })
  list(@Caller() caller: Principal, @Param('name') name: string): Promise<ReplayList> {
    return this.replays.list(caller, name);
  }

  @Endpoint('GET', 'replays/:id', { summary: 'One replay', permission: 'drift:read', response: replaySchema })
  read(@Caller() caller: Principal, @Id() id: string): Promise<ReplayView> {
    return this.replays.find(caller, id);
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
    return { results: await this.replays.listResults(caller, id, query) };
  }

  @Control('pause', 'Pause a replay; the calls in flight still finish')
  pause(@Caller() caller: Principal, @Id() id: string): Promise<ReplayView> {
    return this.replays.pause(caller, id);
  }

  @Control('resume', 'Resume a paused replay')
  resume(@Caller() caller: Principal, @Id() id: string): Promise<ReplayView> {
    return this.replays.resume(caller, id);
  }

  @Control('cancel', 'Cancel a replay; its results so far are kept')
  cancel(@Caller() caller: Principal, @Id() id: string): Promise<ReplayView> {
    return this.replays.cancel(caller, id);
  }
}
