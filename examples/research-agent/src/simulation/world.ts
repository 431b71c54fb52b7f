import { Random } from './random.js';

/** The clock and the chance of a simulation. Time passes only when something says that it took some. */
export class World {
  random = new Random('');
  private nowMs = 0;

  /** For the SDK's `clock` option. */
  readonly clock = (): number => this.nowMs;

  /** Each run has a seed of its own, so that it does not depend on the runs before it. */
  begin(seed: string, atMs: number): void {
    this.random = new Random(seed);
    this.nowMs = atMs;
  }

  take(medianMs: number, spread = 0.3): void {
    this.nowMs += this.random.logNormal(medianMs, spread);
  }
}
