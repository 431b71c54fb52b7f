import { Caller, type Principal } from '@agentdrift/access';
import {
  type SessionDetail,
  sessionDetailSchema,
  type SessionList,
  sessionListSchema,
  SESSIONS_KEPT,
} from '@agentdrift/contracts';
import { AgentFinder } from '@agentdrift/monitoring';
import { API_ROOT, Endpoint, Problem } from '@agentdrift/platform';
import { ReplaySessionRepository } from '@agentdrift/replay';
import { Controller, Param } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { z } from 'zod';

const noSession = (id: string): Problem => new Problem(404, `The agent has no session ${id}.`);

@ApiTags('Replay')
@Controller(`${API_ROOT}/agents/:name/sessions`)
export class ReplaySessionsController {
  constructor(
    private readonly finder: AgentFinder,
    private readonly sessions: ReplaySessionRepository,
  ) {}

  @Endpoint('GET', '', {
    summary: `List an agent's captured model calls, of which it keeps ${SESSIONS_KEPT}`,
    permission: 'drift:read',
    response: sessionListSchema,
  })
  async list(@Caller() caller: Principal, @Param('name') name: string): Promise<SessionList> {
    return { sessions: await this.sessions.list((await this.finder.find(caller, name)).agent) };
  }

  @Endpoint('GET', ':id', {
    summary: 'One session, with its request and answer',
    permission: 'text:read',
    response: sessionDetailSchema,
  })
  async read(
    @Caller() caller: Principal,
    @Param('name') name: string,
    @Param('id', { schema: z.uuid() }) id: string,
  ): Promise<SessionDetail> {
    const session = await this.sessions.read((await this.finder.find(caller, name)).agent, id);
    if (!session) throw noSession(id);
    return session;
  }

  @Endpoint('DELETE', ':id', { summary: 'Delete a session, and its results in replays', permission: 'agents:operate' })
  async remove(
    @Caller() caller: Principal,
    @Param('name') name: string,
    @Param('id', { schema: z.uuid() }) id: string,
  ): Promise<void> {
    if (!(await this.sessions.remove((await this.finder.find(caller, name)).agent, id))) throw noSession(id);
  }

  @Endpoint('DELETE', '', {
    summary: "Delete all of an agent's sessions, and their results in replays",
    permission: 'agents:operate',
  })
  async removeAll(@Caller() caller: Principal, @Param('name') name: string): Promise<void> {
    await this.sessions.remove((await this.finder.find(caller, name)).agent);
  }
}
