import { setTimeout as sleep } from 'node:timers/promises';
import { DAY_MS, type JobName, SECOND_MS } from '@agentdrift/contracts';
import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { Config } from '../config.js';
import { Jobs } from './jobs.js';
import type { Step } from './loops.js';

const LONGEST_REST_MS = SECOND_MS;

/** Repeats a batch for as long as it says that more is left. */
export type Drain = (batch: Step) => Promise<void>;

export const daysAgo = (days: number): Date => new Date(Date.now() - days * DAY_MS);

/** Runs each service's retention as a BullMQ job. */
@Injectable()
export class Sweeps implements OnModuleDestroy {
  private stopping = false;

  constructor(
    private readonly config: Config,
    private readonly jobs: Jobs,
  ) {}

  schedule(name: JobName, sweep: (drain: Drain) => Promise<void>): void {
    const periodMs = this.config.settings.AGENTDRIFT_SWEEP_SECONDS * SECOND_MS;
    this.jobs.every(name, periodMs, () => sweep((batch) => this.drain(batch)));
  }

  onModuleDestroy(): void {
    this.stopping = true;
  }

  /** Rests for as long as each batch took, so that a backlog takes about half of one connection's time. */
  private async drain(batch: Step): Promise<void> {
    for (let began = performance.now(); !this.stopping && (await batch()); began = performance.now()) {
      await sleep(Math.min(performance.now() - began, LONGEST_REST_MS));
    }
  }
}
