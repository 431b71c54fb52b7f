import type { IncomingMessage } from 'node:http';
import { LIMITS } from '@agentdrift/contracts';
import { Config, outage, Problem, readBody, withDeadline } from '@agentdrift/platform';
import { Injectable } from '@nestjs/common';
import { ParsingTurns } from './parsing-turns.js';

/** Room for the largest body, compressed and uncompressed. Parsed, a body takes a few times its size. */
const COMMON_BYTES = 2 * LIMITS.bodyBytes;
/** Once the common room is full, the rest is only for projects that hold less than an equal share of it. */
const MAX_BYTES = 2 * COMMON_BYTES;
/** A large body is given a second more for each MiB. */
const BYTES_PER_MS = 2 ** 20 / 1000;

/**
 * Bounds the request bodies in memory, so that a slow bus or database turns into 429s rather than a crash, and so that
 * the 429s go to the project that is flooding.
 */
@Injectable()
export class MemoryBudget {
  private usedBytes = 0;
  private readonly bytesByProject = new Map<number, number>();
  private readonly turns = new ParsingTurns();

  constructor(private readonly config: Config) {}

  /** Reads the body and has it stored. If that hangs the sender gets a 503, but the body counts until `store` ends. */
  async withBody<T>(
    projectId: number,
    request: IncomingMessage,
    store: (body: Buffer, reserve: (bytes: number) => void) => Promise<T>,
  ): Promise<T> {
    let ownBytes = 0;
    const reserve = (bytes: number): void => {
      if (bytes > 0 && !this.hasRoom(projectId, bytes))
        throw new Problem(429, 'Too much is being sent at once. Try again.');
      this.add(projectId, bytes);
      ownBytes += bytes;
    };
    const reading = readBody(request, LIMITS.bodyBytes, reserve);
    const storing = reading
      .then((body) => this.turns.wait(projectId, body))
      .then((body) => store(body, reserve))
      .finally(() => this.add(projectId, -ownBytes));
    const bytes = await reading.then(
      ({ length }) => length,
      () => 0,
    );
    return withDeadline(this.config.patienceMs + bytes / BYTES_PER_MS, storing, outage);
  }

  private hasRoom(projectId: number, bytes: number): boolean {
    if (this.usedBytes + bytes <= COMMON_BYTES) return true;
    const held = this.bytesByProject.get(projectId) ?? 0;
    const projects = this.bytesByProject.size + (held === 0 ? 1 : 0);
    return held + bytes <= COMMON_BYTES / projects && this.usedBytes + bytes <= MAX_BYTES;
  }

  private add(projectId: number, bytes: number): void {
    this.usedBytes += bytes;
    const held = (this.bytesByProject.get(projectId) ?? 0) + bytes;
    if (held === 0) this.bytesByProject.delete(projectId);
    else this.bytesByProject.set(projectId, held);
  }
}
