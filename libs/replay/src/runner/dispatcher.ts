import { SECOND_MS, settingsOf } from '@agentdrift/contracts';
import { Database, Jobs, log, Loops } from '@agentdrift/platform';
import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { ReplayLeaseRepository } from '../storage/replay-lease.repository.js';
import { ReplaySettingsRepository } from '../storage/replay-settings.repository.js';
import { ReplayRepository } from '../storage/replay.repository.js';
import { ReplayRunner } from './replay-runner.js';

const QUEUE = 'replays';
const REPLAYS_AT_ONCE = 8;

/** Starts the self-runs that are due, and sees that every replay that waits in Postgres has a job. */
@Injectable()
export class Dispatcher implements OnApplicationBootstrap {
  private adding: Promise<unknown> | undefined;

  constructor(
    private readonly database: Database,
    private readonly loops: Loops,
    private readonly jobs: Jobs,
    private readonly settings: ReplaySettingsRepository,
    private readonly replays: ReplayRepository,
    private readonly leases: ReplayLeaseRepository,
    private readonly runner: ReplayRunner,
  ) {}

  onApplicationBootstrap(): void {
    this.jobs.work<{ id: string }>(QUEUE, REPLAYS_AT_ONCE, ({ data }) => this.runner.run(data.id));
    this.loops.start('scheduling replays', 2 * SECOND_MS, () => this.startDue());
    this.loops.start('queueing replays', SECOND_MS / 2, () => this.queueWaiting());
  }

  private startDue(): Promise<boolean> {
    return this.database.transaction(async (tx) => {
      const agent = await this.settings.takeDue(tx);
      if (!agent) return false;
      if (!settingsOf(agent).monitor || (await this.replays.countActive(tx, agent)).scheduled > 0) return true;
      await this.replays.create(tx, {
        source: agent,
        target: agent,
        variant: null,
        environment: null,
        trigger: 'schedule',
        requested_by: 'the schedule',
        maxSessions: (await this.settings.read(agent, tx)).max_sessions,
      });
      return true;
    });
  }

  /** A job's id names the attempt, so the job of a worker that was killed does not stand in the way of the next. */
  private async queueWaiting(): Promise<boolean> {
    const waiting = this.adding ? [] : await this.leases.waiting();
    if (waiting.length === 0) return false;
    const jobs = waiting.map(({ id, attempt }) => ({
      name: 'replay',
      data: { id },
      opts: { jobId: `${id}-${attempt}` },
    }));
    // Not awaited: it waits for as long as Redis is away, and must not hold up a shutdown.
    this.adding = this.jobs
      .queue(QUEUE)
      .addBulk(jobs)
      .catch((error: Error) => log.warn({ reason: error.message }, 'replays could not be queued'))
      .finally(() => (this.adding = undefined));
    return false;
  }
}
