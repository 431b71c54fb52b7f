/** Seeded draws (sfc32, Doty-Humphrey). */
export class Dice {
  private readonly words: Int32Array;

  constructor(seed: number) {
    this.words = Int32Array.of(0x243f6a88, 0x13198a2e, seed, 1);
    for (let round = 0; round < 15; round++) this.uniform();
  }

  /** Between 0 and 1, and never either. */
  uniform(): number {
    const { words } = this;
    const [a, b, c] = [words[0]!, words[1]!, words[2]!];
    const drawn = (a + b + words[3]!++) | 0;
    words[0] = b ^ (b >>> 9);
    words[1] = c + (c << 3);
    words[2] = ((c << 21) | (c >>> 11)) + drawn;
    return ((drawn >>> 0) + 0.5) / 2 ** 32;
  }

  chance(probability: number): boolean {
    return this.uniform() < probability;
  }

  /** Gamma-distributed with a mean of 1. A shape of 1 is exponential; a larger one is tighter. */
  skewed(shape: number): number {
    let product = 1;
    for (let draw = 0; draw < shape; draw++) product *= this.uniform();
    return -Math.log(product) / shape;
  }

  /** Pareto-distributed from 1 up, with an infinite variance. */
  heavy(): number {
    return this.uniform() ** -0.55;
  }

  /** Earlier items are likelier. */
  pick<T>(items: readonly T[]): T {
    return items[Math.floor(this.uniform() ** 2 * items.length)]!;
  }
}
