import { HOUR_MS } from '@agentdrift/contracts';
import { type Drain, ROWS_PER_DELETE } from '@agentdrift/platform';
import { Injectable } from '@nestjs/common';
import { AgentRepository } from '../agents/agent.repository.js';
import { RunStore } from '../storage/run-store.js';
import { RunRepository } from '../storage/run.repository.js';

/** No run is filed later than this after its arrival, so a search by start finds all the runs that arrived long ago. */
export const START_AFTER_ARRIVAL_MS = HOUR_MS;

/** Deletes the runs that have outlived their retention. */
@Injectable()
export class RunExpiry {
  constructor(
    private readonly agents: AgentRepository,
    private readonly store: RunStore,
    private readonly runs: RunRepository,
  ) {}

  /** The runs leave their agents' counts, and stay in their summaries. */
  async expireRuns(projectId: number, arrivedBefore: Date, drain: Drain): Promise<void> {
    const to = arrivedBefore.getTime() + START_AFTER_ARRIVAL_MS;
    const environments = await this.agents.environmentsOfProject(projectId);
    for (const [environmentId, earliest] of await this.store.earliestStarts(environments.map(({ id }) => id))) {
      if (earliest >= to) continue;
      let from = earliest;
      await drain(async () => {
        const starts = await this.runs.expire({ environmentId, arrivedBefore, from, to, limit: ROWS_PER_DELETE });
        from = Math.max(from, ...starts);
        return starts.length === ROWS_PER_DELETE;
      });
    }
  }

  /** When each of the runs that are still stored arrived, which is what its retention counts from. */
  arrivalTimes(projectId: number, runIds: readonly string[]): Promise<Map<string, Date>> {
    return this.store.arrivalTimes(projectId, runIds);
  }
}
