import { once } from 'node:events';
import { Worker } from 'node:worker_threads';

/**
 * A young generation this large lets most traces be freed before the garbage collector has to copy them. A running
 * process can set its size only for a new thread, which is why the services run in one.
 */
const YOUNG_GENERATION_MB = 96;

export interface ServicesStart {
  variables: NodeJS.ProcessEnv;
  /**
   * The folder in which a newly generated encryption key is saved. Undefined when the keys come from the environment.
   */
  keyFolder: string | undefined;
}

/** Local mode's services, in a thread of their own. They load while the caller starts Postgres. */
export class ServicesThread {
  private readonly worker = new Worker(new URL('./local-services.js', import.meta.url), {
    resourceLimits: { maxYoungGenerationSizeMb: YOUNG_GENERATION_MB },
  });
  private running = false;

  /** Starts the services and returns the server's URL. After that, an uncaught error in the thread ends the process. */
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
