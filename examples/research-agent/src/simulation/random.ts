import { createHash } from 'node:crypto';

/** Random numbers that depend on the seed alone: SHA-256 of the seed and a counter. */
export class Random {
  private drawn = 0;

  constructor(private readonly seed: string) {}

  /** From 0 up to 1. */
  next(): number {
    return this.bytes().readUIntBE(0, 6) / 2 ** 48;
  }

  hex(digits: number): string {
    return this.bytes().toString('hex').slice(0, digits);
  }

  chance(probability: number): boolean {
    return this.next() < probability;
  }

  /** Both ends included. */
  integer(least: number, most: number): number {
    return least + Math.floor(this.next() * (most - least + 1));
  }

  pick<T>(items: readonly T[]): T {
    return items[this.integer(0, items.length - 1)]!;
  }

  normal(mean: number, deviation: number): number {
    return mean + deviation * Math.sqrt(-2 * Math.log(1 - this.next())) * Math.cos(2 * Math.PI * this.next());
  }

  /** Skewed to the right, as latencies are. */
  logNormal(median: number, spread: number): number {
    return median * Math.exp(this.normal(0, spread));
  }

  private bytes(): Buffer {
    return createHash('sha256')
      .update(`${this.seed}/${this.drawn++}`)
      .digest();
  }
}
