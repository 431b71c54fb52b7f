import { type Principal, Problem } from '@agentdrift/runtime';
import { type Agent, type AgentEnvironment, AgentRepository } from '@agentdrift/store';
import { storableName } from '@agentdrift/traces';
import { Injectable } from '@nestjs/common';

export interface FoundAgent {
  agent: Agent;
  /** The environment asked for, or else all of them. */
  environments: AgentEnvironment[];
}

/** Turns the names in a request into the caller's own agent, or a 404. */
@Injectable()
export class AgentFinder {
  constructor(private readonly agents: AgentRepository) {}

  async find({ project }: Principal, name: string, environment?: string): Promise<FoundAgent> {
    const agent = await this.agents.find(project.id, storableName(name));
    if (!agent) throw new Problem(404, `The project ${project.name} has no agent named "${name}".`);
    const environments = await this.agents.environments(agent);
    return { agent, environments: environment === undefined ? environments : [named(environments, environment)] };
  }
}

export function named(environments: readonly AgentEnvironment[], name: string): AgentEnvironment {
  const environment = environments.find((candidate) => candidate.name === name);
  if (environment) return environment;
  const known = environments.map((candidate) => candidate.name).join(', ') || 'none yet';
  throw new Problem(404, `The agent has no runs in the environment "${name}". Its environments: ${known}.`);
}
