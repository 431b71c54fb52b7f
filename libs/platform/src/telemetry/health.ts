import type { Bus } from '../bus/bus.js';
import { answerWithin } from '../concurrency/deadline.js';
import type { Database } from '../database/database.js';

const CHECK_MS = 2500;

/** What has to answer, by name. */
type Checks = Record<string, () => Promise<unknown>>;

/** Liveness and readiness. It exists before the connections do, so that a waiting process is alive but not ready. */
export class Health {
  private unready: string | undefined = 'The service is starting.';
  private checks: Checks = {};
  private bus: Bus | undefined;
  private checking: Promise<string | undefined> | undefined;

  started(database: Database, bus: Bus, needsBus: boolean): void {
    this.bus = bus;
    this.checks = { Postgres: () => database.query('SELECT 1'), ...(needsBus && { Kafka: () => bus.check() }) };
    this.unready = undefined;
  }

  draining(): void {
    this.unready = 'The service is stopping.';
  }

  /** Why the process needs a restart, if it does. An outage elsewhere is never a reason. */
  whyDead(): string | undefined {
    return this.bus?.alive === false ? 'A Kafka consumer is stuck.' : undefined;
  }

  /** Why the process cannot do its work now, if it cannot. Callers share one round of checks, as anyone may ask. */
  async whyUnready(): Promise<string | undefined> {
    return this.unready ?? (this.checking ??= this.runChecks().finally(() => (this.checking = undefined)));
  }

  private async runChecks(): Promise<string | undefined> {
    const failures = await Promise.all(
      Object.entries(this.checks).map(([name, check]) =>
        answerWithin(CHECK_MS, check()).then(
          () => [],
          () => [`${name} does not answer.`],
        ),
      ),
    );
    return failures.flat().join(' ') || this.whyDead();
  }
}
