import { SECOND_MS } from '@agentdrift/contracts';
import { Injectable } from '@nestjs/common';

const LONGEST_PAUSE_MS = 30 * SECOND_MS;
/** The pause for each active agent, at its least and while the process is saturated. A look takes 10 to 20 ms. */
const PAUSE_PER_AGENT_MS = { least: 30, most: 300 };
/** After a look an agent counts as busy for this many of those pauses, times the runs that it took beyond the first. */
const PAUSES_PER_RUN = 3;
const SATURATED_SHARE = 0.75;

/**
 * Decides how long an agent waits for its next look. A look has a fixed cost however few runs it takes, so busy agents
 * wait longer as they grow in number and as the process runs out of time. A quiet agent never waits long.
 */
@Injectable()
export class Pacing {
  /** Oldest first. */
  private readonly lastLooks = new Map<number, { at: number; runs: number }>();
  private pausePerAgentMs = PAUSE_PER_AGENT_MS.least;

  /** Takes the share of the last second in which the process was working. */
  noteLoad(share: number): void {
    const next = this.pausePerAgentMs * (share > SATURATED_SHARE ? 2 : 0.8);
    this.pausePerAgentMs = Math.min(PAUSE_PER_AGENT_MS.most, Math.max(PAUSE_PER_AGENT_MS.least, next));
  }

  /** The longest that a busy agent should wait, as things are now. */
  get busyPauseMs(): number {
    return Math.min(this.lastLooks.size * this.pausePerAgentMs, LONGEST_PAUSE_MS);
  }

  /** Gives the time for which the agent counts as busy. It goes by the smaller of two looks, to ignore one large batch. */
  noteLook(agentId: number, runs: number, now: number): number {
    for (const [id, { at }] of this.lastLooks) {
      if (at >= now - 2 * LONGEST_PAUSE_MS) break;
      this.lastLooks.delete(id);
    }
    const steadyRuns = Math.min(runs, this.lastLooks.get(agentId)?.runs ?? 0);
    this.lastLooks.delete(agentId);
    this.lastLooks.set(agentId, { at: now, runs });
    return Math.max(0, steadyRuns - 1) * PAUSES_PER_RUN * this.pausePerAgentMs;
  }
}
