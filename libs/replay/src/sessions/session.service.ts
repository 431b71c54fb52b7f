import type { Principal } from '@agentdrift/access';
import type { SessionDetail, SessionView } from '@agentdrift/contracts';
import { AgentFinder } from '@agentdrift/monitoring';
import { Problem } from '@agentdrift/platform';
import { Injectable } from '@nestjs/common';
import { ReplaySessionRepository } from './replay-session.repository.js';

const noSession = (id: string): Problem => new Problem(404, `The agent has no session ${id}.`);

/** What a caller can do with an agent's captured sessions. */
@Injectable()
export class SessionService {
  constructor(
    private readonly finder: AgentFinder,
    private readonly sessions: ReplaySessionRepository,
  ) {}

  async list(caller: Principal, name: string): Promise<SessionView[]> {
    const { agent } = await this.finder.find(caller, name);
    return this.sessions.list(agent);
  }

  async read(caller: Principal, name: string, id: string): Promise<SessionDetail> {
    const { agent } = await this.finder.find(caller, name);
    const session = await this.sessions.read(agent, id);
    if (!session) throw noSession(id);
    return session;
  }

  async remove(caller: Principal, name: string, id: string): Promise<void> {
    const { agent } = await this.finder.find(caller, name);
    if (!(await this.sessions.remove(agent, id))) throw noSession(id);
  }

  async removeAll(caller: Principal, name: string): Promise<void> {
    const { agent } = await this.finder.find(caller, name);
    await this.sessions.remove(agent);
  }
}
