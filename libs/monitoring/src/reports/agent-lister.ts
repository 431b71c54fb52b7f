import {
  type AgentList,
  type AgentsQuery,
  type AgentSummary,
  settingsOf,
  SPARKLINES_PER_PAGE,
  UNJUDGED,
} from '@agentdrift/contracts';
import { AgentRepository, type ListedAgent, ReusedIdRepository } from '@agentdrift/runs';
import { Injectable } from '@nestjs/common';
import { SparklineReader } from '../summaries/sparkline.reader.js';

function agentSummary(agent: ListedAgent, dropped_runs = 0): AgentSummary {
  const { name, runs, pending_runs, last_run_at } = agent;
  const { status, score, findings, collected, silent_since } = agent.judgement ?? UNJUDGED;
  const { monitor } = settingsOf(agent);
  return {
    name,
    status,
    score,
    runs,
    findings,
    pending_runs,
    dropped_runs,
    last_run_at: last_run_at?.toISOString() ?? null,
    monitor,
    collected,
    silent_since,
  };
}

@Injectable()
export class AgentLister {
  constructor(
    private readonly agents: AgentRepository,
    private readonly reusedIds: ReusedIdRepository,
    private readonly sparklines: SparklineReader,
  ) {}

  /** One page of a project's agents, worst first. */
  async list(projectId: number, query: AgentsQuery): Promise<AgentList> {
    const agents = await this.agents.list(projectId, query);
    const statuses = await this.agents.countByStatus(projectId, query.search);
    const dropped = await this.reusedIds.byAgent(projectId);
    const drawn = query.limit <= SPARKLINES_PER_PAGE ? agents.map(({ id }) => id) : [];
    const sparklines = await this.sparklines.read(drawn, Date.now());
    return {
      agents: agents.map((agent) => ({
        ...agentSummary(agent, dropped.get(agent.id)),
        sparkline: sparklines.get(agent.id),
      })),
      total: query.status ? statuses[query.status] : Object.values(statuses).reduce((sum, count) => sum + count),
      statuses,
    };
  }
}
