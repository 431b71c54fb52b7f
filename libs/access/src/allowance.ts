import { SECOND_MS } from '@agentdrift/contracts';

/** A project that has been quiet may send this much of its rate at once. */
const BURST_MS = SECOND_MS;

/**
 * A leaky-bucket rate limit. Each trace costs some time, and `paidAt` is when the costs so far will have run out. A
 * request passes if that is at most a burst away, whatever its size: the wait after a large one keeps the average.
 */
export class Allowance {
  private paidAt = -Infinity;

  constructor(readonly perSecond: number) {}

  waitMs(now: number): number {
    return Math.max(0, this.paidAt - BURST_MS - now);
  }

  /** Gives the cost in milliseconds. */
  spend(count: number, now: number): number {
    const costMs = (count * SECOND_MS) / this.perSecond;
    this.paidAt = Math.max(this.paidAt, now) + costMs;
    return costMs;
  }

  /** Raises this replica's debt to that of all replicas together, as Redis reports it. */
  oweAtLeast(owedMs: number, now: number): void {
    this.paidAt = Math.max(this.paidAt, now + owedMs);
  }
}
