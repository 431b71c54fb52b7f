import { SECOND_MS } from '@agentdrift/contracts';

/** A project that has been quiet may send this much of its rate at once. */
const BURST_MS = SECOND_MS;

/**
 * A rate limit, kept as the time by which all that was sent will have been paid for. A request is let in unless the
 * project is in debt, so one of any size can pass, and the wait after it keeps the average.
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

  /** Takes in what all replicas together owe. */
  oweAtLeast(owedMs: number, now: number): void {
    this.paidAt = Math.max(this.paidAt, now + owedMs);
  }
}
