import { SECOND_MS } from '@agentdrift/contracts';
import { Problem } from '@agentdrift/platform';
import type { Redis } from 'ioredis';
import { Allowance } from './allowance.js';

/** Adds a cost to a project's debt, by Redis's own clock, and gives the debt. The key goes once it is paid. */
const ADD_DEBT = `
  local time = redis.call('TIME')
  local now = time[1] * 1000 + time[2] / 1000
  local owed = math.max((tonumber(redis.call('GET', KEYS[1])) or 0) - now, 0) + tonumber(ARGV[1])
  redis.call('SET', KEYS[1], string.format('%.3f', now + owed), 'PX', math.ceil(owed) + 1)
  return math.floor(owed)`;

/** After a slower answer, unreported costs are dropped: this replica has already made its callers wait for them. */
const REPORT_PATIENCE_MS = SECOND_MS;

/** One project's limit on this replica. No request waits for Redis: spending is reported afterwards. */
export class RateLimit {
  private readonly allowance: Allowance;
  private unreportedMs = 0;
  private reporting = false;

  constructor(
    readonly perSecond: number,
    private readonly redis: Redis | undefined,
    private readonly key: string,
  ) {
    this.allowance = new Allowance(perSecond);
  }

  check(): void {
    const waitMs = this.allowance.waitMs(performance.now());
    if (waitMs === 0) return;
    const detail = `The project is over its limit of ${this.perSecond} traces a second. Send these again later.`;
    throw new Problem(429, detail, {}, Math.ceil(waitMs / SECOND_MS));
  }

  spend(traces: number): void {
    this.check();
    const costMs = this.allowance.spend(Math.max(1, traces), performance.now());
    if (!this.redis) return;
    this.unreportedMs += costMs;
    if (!this.reporting) void this.report(this.redis);
  }

  private async report(redis: Redis): Promise<void> {
    this.reporting = true;
    while (this.unreportedMs > 0) {
      const costMs = this.unreportedMs;
      this.unreportedMs = 0;
      const sentAt = performance.now();
      const owedMs = await redis.eval(ADD_DEBT, 1, this.key, costMs).catch(() => undefined);
      if (typeof owedMs === 'number' && performance.now() - sentAt <= REPORT_PATIENCE_MS)
        this.allowance.oweAtLeast(owedMs + this.unreportedMs, performance.now());
      else this.unreportedMs = 0;
    }
    this.reporting = false;
  }
}
