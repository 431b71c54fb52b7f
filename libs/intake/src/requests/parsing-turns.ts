import { FairQueue } from '@agentdrift/platform';

/** A few milliseconds of parsing. */
const BYTES_PER_TURN = 512 * 1024;

/**
 * Lets a few bodies be parsed in each turn of the event loop, project by project. Node accepts one connection a turn,
 * so parsing a whole flood in each would keep other senders and health probes out.
 */
export class ParsingTurns {
  private readonly waiting = new FairQueue<{ bytes: number; start: () => void }>(({ bytes }) => bytes);

  /** Gives the body back when its turn has come. */
  wait(projectId: number, body: Buffer): Promise<Buffer> {
    return new Promise((resolve) => {
      if (this.waiting.isEmpty) setImmediate(() => this.startNext());
      this.waiting.add(projectId, { bytes: body.length, start: () => resolve(body) });
    });
  }

  private startNext(): void {
    for (const { start } of this.waiting.take(BYTES_PER_TURN)) start();
    if (!this.waiting.isEmpty) setImmediate(() => this.startNext());
  }
}
