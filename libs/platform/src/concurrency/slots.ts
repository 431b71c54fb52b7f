/** Lets a number of tasks run at once, and the others in the order that they asked. */
export class Slots {
  private readonly waiting: (() => void)[] = [];

  constructor(private free: number) {}

  async use<T>(task: () => Promise<T>): Promise<T> {
    if (this.free > 0) this.free--;
    else await new Promise<void>((start) => this.waiting.push(start));
    try {
      return await task();
    } finally {
      const start = this.waiting.shift();
      if (start) start();
      else this.free++;
    }
  }
}
