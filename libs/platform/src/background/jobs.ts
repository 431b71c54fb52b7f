import type { JobName } from '@agentdrift/contracts';
import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import {
  type ConnectionOptions,
  createPostgresBackend,
  type Job,
  type JobsOptions,
  Queue,
  setDefaultBackendFactory,
  Worker,
} from 'bullmq';
import { Redis } from 'ioredis';
import { waitFor } from '../concurrency/wait-for.js';
import { Config } from '../config.js';
import { log } from '../telemetry/log.js';
import { METRICS } from '../telemetry/metrics.js';
import { Loops } from './loops.js';

const SCHEDULE_CHECK_MS = 15_000;

/** Postgres holds the truth about every job's subject, so a finished job has nothing worth keeping. */
const FORGET_WHEN_DONE: JobsOptions = { removeOnComplete: true, removeOnFail: true };

const REPORT_EVERY_MS = 5000;
let reportedAt = 0;

/** In an outage, every queue and worker fails many times a second for the same reason. */
function reportError(error: Error): void {
  if (Date.now() - reportedAt < REPORT_EVERY_MS) return;
  reportedAt = Date.now();
  log.warn({ reason: error.message }, 'job queue error');
}

/** On Postgres, BullMQ remembers a failed first connection and never makes another, so such a client is closed. */
async function connected(client: Pick<Queue, 'waitUntilReady' | 'close'>): Promise<void> {
  try {
    await client.waitUntilReady();
  } catch (error) {
    client.close().catch(reportError);
    throw error;
  }
}

/** BullMQ queues and workers: on Redis in a cluster, on Postgres in local mode. Jobs carry ids, never text. */
@Injectable()
export class Jobs implements OnApplicationShutdown {
  /** Undefined in local mode. */
  readonly redis: Redis | undefined;
  private readonly options: { connection: ConnectionOptions; prefix?: string };
  private readonly queues = new Map<string, Queue>();
  private readonly workers: Worker[] = [];
  private readonly handled = new Set<JobName>();
  private readonly settingUp = new Set<Promise<void>>();
  private stopping = false;

  constructor(
    { settings, cluster }: Config,
    private readonly loops: Loops,
  ) {
    if (cluster) {
      this.redis = new Redis(cluster.REDIS_URL, { maxRetriesPerRequest: null, lazyConnect: true }).on(
        'error',
        reportError,
      );
      this.options = { connection: this.redis, prefix: `${cluster.AGENTDRIFT_TOPIC_PREFIX}agentdrift` };
    } else {
      setDefaultBackendFactory(createPostgresBackend);
      const connection = { connectionString: settings.DATABASE_URL, migrate: true, max: 2 };
      this.options = { connection: connection as ConnectionOptions };
    }
  }

  /** Ask for it at each use: one that could not connect is replaced. */
  queue<Data>(name: JobName): Queue<Data> {
    let queue = this.queues.get(name);
    if (!queue) {
      queue = new Queue(name, { ...this.options, defaultJobOptions: FORGET_WHEN_DONE }).on('error', reportError);
      this.queues.set(name, queue);
      this.beforeShutdown(connected(queue)).catch(() => this.queues.delete(name));
    }
    return queue as Queue<Data>;
  }

  hasWorker(name: JobName): boolean {
    return this.handled.has(name);
  }

  /** The worker runs only once it is connected. Otherwise BullMQ retries in a loop that never yields the thread. */
  work<Data>(name: JobName, concurrency: number, handle: (job: Job<Data>) => Promise<void>): void {
    this.handled.add(name);
    void waitFor(`the queue ${name}`, async () => {
      if (this.stopping) return;
      const worker = new Worker<Data>(name, handle, { ...this.options, concurrency, autorun: false });
      worker.on('error', reportError).on('failed', (_job, error) => {
        log.error({ err: error }, `a job of ${name} failed`);
        METRICS.failures.inc({ work: name });
      });
      await this.beforeShutdown(
        connected(worker).then(() => {
          this.workers.push(worker as Worker);
          if (!this.stopping) worker.run().catch(reportError);
        }),
      );
    });
  }

  /** Runs `task` once in each period, however many replicas ask. The schedule comes back if Redis loses it. */
  every(name: JobName, periodMs: number, task: () => Promise<void>): void {
    METRICS.taskPeriod.set({ task: name }, periodMs / 1000);
    METRICS.taskDoneAt.setToCurrentTime({ task: name });
    this.work(name, 1, async () => {
      await task();
      METRICS.taskDoneAt.setToCurrentTime({ task: name });
    });
    let checking: Promise<void> | undefined;
    const restore = async (): Promise<void> => {
      const queue = this.queue(name);
      if ((await queue.getJobScheduler(name))?.every === periodMs) return;
      await queue.upsertJobScheduler(name, { every: periodMs }, { opts: FORGET_WHEN_DONE });
    };
    // Not awaited: a command waits for as long as Redis is away, and must not hold up a shutdown.
    this.loops.start(`scheduling ${name}`, SCHEDULE_CHECK_MS, async () => {
      if (this.stopping) return false;
      checking ??= this.beforeShutdown(restore())
        .catch(reportError)
        .finally(() => (checking = undefined));
      return false;
    });
  }

  /** The last of Nest's hooks, so that the requests and batches in hand can still add jobs. */
  async onApplicationShutdown(): Promise<void> {
    this.stopping = true;
    // Closing would wait for Redis to come back. A job that is left unfinished runs again.
    if (!this.redis || this.redis.status === 'ready') {
      await Promise.allSettled(this.settingUp);
      await Promise.all(this.workers.map((worker) => worker.close()));
      await Promise.all([...this.queues.values()].map((queue) => queue.close()));
    }
    this.redis?.disconnect();
  }

  /** A client that is still being set up when the private Postgres stops would end the process with its error. */
  private beforeShutdown(step: Promise<void>): Promise<void> {
    this.settingUp.add(step);
    return step.finally(() => this.settingUp.delete(step));
  }
}
