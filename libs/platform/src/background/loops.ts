import type { LoopName } from '@agentdrift/contracts';
import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import { backoffMs } from '../concurrency/backoff.js';
import { log } from '../telemetry/log.js';
import { METRICS } from '../telemetry/metrics.js';

/** Does some work, and says whether more is waiting. */
export type Step = () => Promise<boolean>;

/** Repeats a step: at once while it finds work, and otherwise after a pause or when woken. */
export class Loop {
  private stopped = false;
  private woken = false;
  private endPause: (() => void) | undefined;
  private readonly finished: Promise<void>;

  constructor(name: LoopName, pauseMs: number, step: Step) {
    this.finished = this.run(name, pauseMs, step);
  }

  wake(): void {
    this.woken = true;
    this.endPause?.();
  }

  stop(): Promise<void> {
    this.stopped = true;
    this.wake();
    return this.finished;
  }

  private async run(name: LoopName, pauseMs: number, step: Step): Promise<void> {
    for (let failures = 0; !this.stopped;) {
      this.woken = false;
      try {
        const more = await step();
        failures = 0;
        if (!more && !this.woken) await this.pause(pauseMs);
      } catch (error) {
        log.error({ err: error }, `${name} failed, and will be tried again`);
        METRICS.failures.inc({ work: name });
        if (!this.stopped) await this.pause(backoffMs(failures++));
      }
    }
  }

  private pause(ms: number): Promise<void> {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, ms);
      this.endPause = () => {
        clearTimeout(timer);
        resolve();
      };
    });
  }
}

/** Starts background loops, and lets each finish its step before the process stops. */
@Injectable()
export class Loops implements OnApplicationShutdown {
  private readonly running: Loop[] = [];

  start(name: LoopName, pauseMs: number, step: Step): Loop {
    const loop = new Loop(name, pauseMs, step);
    this.running.push(loop);
    return loop;
  }

  async onApplicationShutdown(): Promise<void> {
    await Promise.all(this.running.map((loop) => loop.stop()));
  }
}
