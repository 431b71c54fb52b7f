import { LIMITS } from '@agentdrift/contracts';
import { Problem, type Reserve } from '@agentdrift/runtime';
import { Injectable } from '@nestjs/common';

/** Room for the largest body, compressed and uncompressed. Parsed, a body takes a few times its size. */
const COMMON_BYTES = 2 * LIMITS.bodyBytes;
/** Once the common room is full, the rest is only for projects that hold less than an equal share of it. */
const MOST_BYTES = 2 * COMMON_BYTES;

/**
 * Bounds the request bodies in memory, so that a slow bus or database turns into 429s rather than a crash, and so that
 * the 429s go to the project that is flooding.
 */
@Injectable()
export class MemoryBudget {
  private usedBytes = 0;
  private readonly bytesByProject = new Map<number, number>();

  async within<T>(projectId: number, work: (reserve: Reserve) => Promise<T>): Promise<T> {
    let ownBytes = 0;
    try {
      return await work((bytes) => {
        if (!this.hasRoom(projectId, bytes)) throw new Problem(429, 'Too much is being sent at once. Try again.');
        this.add(projectId, bytes);
        ownBytes += bytes;
      });
    } finally {
      this.add(projectId, -ownBytes);
    }
  }

  private hasRoom(projectId: number, bytes: number): boolean {
    if (this.usedBytes + bytes <= COMMON_BYTES) return true;
    const held = this.bytesByProject.get(projectId) ?? 0;
    const projects = this.bytesByProject.size + (held === 0 ? 1 : 0);
    return held + bytes <= COMMON_BYTES / projects && this.usedBytes + bytes <= MOST_BYTES;
  }

  private add(projectId: number, bytes: number): void {
    this.usedBytes += bytes;
    const held = (this.bytesByProject.get(projectId) ?? 0) + bytes;
    if (held === 0) this.bytesByProject.delete(projectId);
    else this.bytesByProject.set(projectId, held);
  }
}
