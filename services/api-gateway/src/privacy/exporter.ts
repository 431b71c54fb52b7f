import type { Principal } from '@agentdrift/access';
import type { ExportQuery, Trace } from '@agentdrift/contracts';
import { AgentFinder } from '@agentdrift/monitoring';
import { PrivacyRepository } from '@agentdrift/privacy';
import {
  AgentRepository,
  BlockRepository,
  type PagedQuery,
  RunReader,
  type RunStub,
  timeRange,
} from '@agentdrift/runs';
import { fingerprintTrace, microsToRfc3339 } from '@agentdrift/traces';
import { Injectable } from '@nestjs/common';

/** A block is opened once for each page that has runs in it, and runs that start together are not stored together. */
const RUNS_PER_PAGE = 20_000;

/** Adds what the run gained after it was sent: a late score, or the time that it was filed at for want of its own. */
function asStored(trace: Trace, stored: RunStub): Trace {
  const scored = { ...trace, eval_score: stored.eval_score ?? undefined };
  if (trace.started_at !== undefined || stored.latency_ms !== null) return scored;
  const dated = { ...scored, started_at: microsToRfc3339(Math.round(stored.started_at * 1000)) };
  return fingerprintTrace(dated, stored.started_at).latency_ms === null ? dated : scored;
}

/** Writes stored runs back out as JSON Lines: pages by start, oldest first, and each in the order it was stored. */
@Injectable()
export class Exporter {
  constructor(
    private readonly finder: AgentFinder,
    private readonly agents: AgentRepository,
    private readonly runs: RunReader,
    private readonly blocks: BlockRepository,
    private readonly privacy: PrivacyRepository,
  ) {}

  /** Refuses a bad query before the first line. */
  async open(caller: Principal, query: ExportQuery): Promise<AsyncIterable<string>> {
    const environments =
      query.agent === undefined
        ? (await this.agents.environmentsOfProject(caller.project.id)).filter(
            ({ name }) => name === (query.environment ?? name),
          )
        : (await this.finder.find(caller, query.agent, query.environment)).environments;
    const { conversation_id, user_id } = query;
    const { hash } = await this.privacy.of(caller.project.id);
    const chosen = { environments, ...timeRange(query), conversation_id, user_id, hash };
    return this.lines(caller.project.id, { ...chosen, limit: RUNS_PER_PAGE });
  }

  private async *lines(projectId: number, query: PagedQuery): AsyncGenerator<string> {
    for await (const page of this.runs.stubs(query)) {
      for await (const runs of this.blocks.withBodies(projectId, page))
        yield runs.map(([run, body]) => `${JSON.stringify(asStored(body, run))}\n`).join('');
    }
  }
}
