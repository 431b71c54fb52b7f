import { LIMITS } from '@agentdrift/contracts';
import { Problem, type Reserve } from '@agentdrift/runtime';
import { Injectable } from '@nestjs/common';

/** Room for the largest body, compressed and uncompressed. Parsed, a body takes a few times its size. */
const BUDGET_BYTES = 2 * LIMITS.bodyBytes;

/** Bounds the request bodies in memory, so that a slow bus or database turns into 429s rather than a crash. */
@Injectable()
export class MemoryBudget {
  private usedBytes = 0;

  async within<T>(work: (reserve: Reserve) => Promise<T>): Promise<T> {
    let ownBytes = 0;
    try {
      return await work((bytes) => {
        if (this.usedBytes + bytes > BUDGET_BYTES) throw new Problem(429, 'Too much is being sent at once. Try again.');
        this.usedBytes += bytes;
        ownBytes += bytes;
      });
    } finally {
      this.usedBytes -= ownBytes;
    }
  }
}
