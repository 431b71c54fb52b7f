import { SECOND_MS } from '@agentdrift/contracts';

const SHORTEST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 15 * SECOND_MS;
const PAUSE_PER_RUN_MS = 10;
const PAUSE_PER_ACTIVE_AGENT_MS = 150;

/**
 * Decides how long an agent waits for its next look. A look has a fixed cost, so when many agents are busy each waits
 * longer, and looks keep to a small share of the processor. An agent with few new runs never waits long.
 */
export class Pacing {
  private readonly lastLookAt = new Map<number, number>();

  pauseAfterLook(agentId: number, runs: number, now: number): number {
    this.lastLookAt.delete(agentId);
    this.lastLookAt.set(agentId, now);
    for (const [id, at] of this.lastLookAt) {
      if (at >= now - 2 * LONGEST_PAUSE_MS) break;
      this.lastLookAt.delete(id);
    }
    const pause = Math.min(runs * PAUSE_PER_RUN_MS, this.lastLookAt.size * PAUSE_PER_ACTIVE_AGENT_MS, LONGEST_PAUSE_MS);
    return Math.max(SHORTEST_PAUSE_MS, pause);
  }
}
