import { Caller, type Principal } from '@agentdrift/access';
import {
  type SessionDetail,
  sessionDetailSchema,
  type SessionList,
  sessionListSchema,
  SESSIONS_KEPT,
} from '@agentdrift/contracts';
import { API_ROOT, Endpoint } from '@agentdrift/platform';
import { SessionService } from '@agentdrift/replay';
import { Controller, Param } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { z } from 'zod';

@ApiTags('Replay')
@Controller(`${API_ROOT}/agents/:name/sessions`)
export class ReplaySessionsController {
  constructor(private readonly sessions: SessionService) {}

  @Endpoint('GET', '', {
    summary: `List an agent's captured model calls, of which it keeps ${SESSIONS_KEPT}`,
    permission: 'drift:read',
    response: sessionListSchema,
  })
  async list(@Caller() caller: Principal, @Param('name') name: string): Promise<SessionList> {
    return { sessions: await this.sessions.list(caller, name) };
  }

  @Endpoint('GET', ':id', {
    summary: 'One session, with its request and answer',
    permission: 'text:read',
    response: sessionDetailSchema,
  })
  read(
    @Caller() caller: Principal,
    @Param('name') name: string,
    @Param('id', { schema: z.uuid() }) id: string,
  ): Promise<SessionDetail> {
    return this.sessions.read(caller, name, id);
  }

  @Endpoint('DELETE', ':id', { summary: 'Delete a session, and its results in replays', permission: 'agents:operate' })
  remove(
    @Caller() caller: Principal,
    @Param('name') name: string,
    @Param('id', { schema: z.uuid() }) id: string,
  ): Promise<void> {
    return this.sessions.remove(caller, name, id);
  }

  @Endpoint('DELETE', '', {
    summary: "Delete all of an agent's sessions, and their results in replays",
    permission: 'agents:operate',
  })
  removeAll(@Caller() caller: Principal, @Param('name') name: string): Promise<void> {
    return this.sessions.removeAll(caller, name);
  }
}
