import { once } from 'node:events';
import { Worker } from 'node:worker_threads';

/**
 * Traces in flight mostly die before a young generation of this size is collected, so they are never copied.
 * A running process can set the size only for a new thread.
 */
const YOUNG_GENERATION_MB = 96;

export interface ServicesStart {
  variables: NodeJS.ProcessEnv;
  /** Where a new encryption key is saved, unless the keys come from the environment. */
  keyFolder: string | undefined;
}

/** Local mode's services, in a thread of their own. They load while the caller starts Postgres. */
export class ServicesThread {
  private readonly worker = new Worker(new URL('./local-services.js', import.meta.url), {
    resourceLimits: { maxYoungGenerationSizeMb: YOUNG_GENERATION_MB },
  });
  private running = false;

  /** Gives the server's address. From then on, an error that nothing catches there ends the process. */
  async start(start: ServicesStart): Promise<string> {
    const url = await this.ask<string>(start);
    this.running = true;
    return url;
  }

  async stop(): Promise<void> {
    if (this.running) await this.ask('stop');
  }

  private async ask<Answer>(message: unknown): Promise<Answer> {
    this.worker.postMessage(message);
    return ((await once(this.worker, 'message')) as [Answer])[0];
  }
}
