import type { Principal } from '@agentdrift/access';
import { DEFAULT_ENVIRONMENT, OTHER, OTHER_QUIET, UNJUDGED, worstStatusFirst } from '@agentdrift/contracts';
import { Problem } from '@agentdrift/platform';
import { type Agent, AgentDirectory, type AgentEnvironment, AgentRepository, TOO_MANY_AGENTS } from '@agentdrift/runs';
import { decodeTrace, storableName, TraceError } from '@agentdrift/traces';
import { Injectable } from '@nestjs/common';
import type { AgentLock } from './watch/agent-lock.js';
import { WatchService } from './watch/watch.service.js';

const ENVIRONMENTS_NAMED = 20;

export interface FoundAgent {
  agent: Agent;
  /** The environment asked for, or else all of them. */
  environments: AgentEnvironment[];
}

/** Turns the names in a request into the caller's own agent, or a 404. */
@Injectable()
export class AgentFinder {
  constructor(
    private readonly agents: AgentRepository,
    private readonly directory: AgentDirectory,
    private readonly watches: WatchService,
  ) {}

  async find({ project }: Principal, name: string, environment?: string): Promise<FoundAgent> {
    const agent = await this.agents.find(project.id, storableName(name));
    if (!agent) throw new Problem(404, `The project ${project.name} has no agent named "${name}".`);
    const environments = await this.agents.environments(agent);
    return { agent, environments: environment === undefined ? environments : [named(environments, environment)] };
  }

  /** For what can be set up before an agent's first trace. */
  async findOrCreate(caller: Principal, name: string): Promise<FoundAgent> {
    const checked = decodeTrace({ run_id: '-', agent: name });
    if (checked instanceof TraceError) throw new Problem(400, checked.message);
    if ((await this.directory.findOrCreate(caller.project.id, [checked.agent])).size === 0)
      throw new Problem(409, `agent: ${TOO_MANY_AGENTS}`);
    return this.find(caller, name);
  }

  /** Runs `work` under the agent's lock. Nothing is changed if `work` throws. */
  async change<T>({ agent }: FoundAgent, work: (lock: AgentLock) => Promise<T>): Promise<T> {
    const done = await this.watches.withLock(agent.id, 'wait', async (lock) => ({ result: await work(lock) }));
    if (!done) throw new Problem(404, `The agent "${agent.name}" has been deleted.`);
    this.directory.forget(agent.project_id, agent.name);
    return done.result;
  }
}

export function named(environments: readonly AgentEnvironment[], name: string): AgentEnvironment {
  const environment = environments.find((candidate) => candidate.name === name);
  if (environment) return environment;
  const names = environments.toSorted((a, b) => b.runs - a.runs).map((candidate) => candidate.name);
  const more = names.length > ENVIRONMENTS_NAMED ? ` and ${names.length - ENVIRONMENTS_NAMED} more` : '';
  const known = names.slice(0, ENVIRONMENTS_NAMED).join(', ') || 'none yet';
  const shared = names.filter((other) => other === OTHER || other === OTHER_QUIET).map((other) => `"${other}"`);
  const filed = shared.length > 0 ? ` Runs past its limit of environments are filed under ${shared.join(' or ')}.` : '';
  throw new Problem(
    404,
    `The agent has no runs in the environment "${name}". Its environments: ${known}${more}.${filed}`,
  );
}

/** Of equally bad environments, the busiest. */
export const worstEnvironment = (environments: readonly AgentEnvironment[]): AgentEnvironment | undefined =>
  environments.toSorted(
    (a, b) => worstStatusFirst(a.judgement ?? UNJUDGED, b.judgement ?? UNJUDGED) || b.runs - a.runs,
  )[0];

/** Production, or else the busiest. */
export const mainEnvironment = (environments: readonly AgentEnvironment[]): AgentEnvironment | undefined =>
  environments.find(({ name }) => name === DEFAULT_ENVIRONMENT) ?? environments.toSorted((a, b) => b.runs - a.runs)[0];
