const IDLE_MINUTES = 10;
const MAX_RUNS = 10_000;

export interface WaitingRun {
  /** Minutes since the run last started a span or had a chunk read. */
  idleMinutes: number;
  /** Its own code has returned, and nobody is reading any of its streams. */
  readonly isOver: boolean;
  close(): void;
}

/** Runs that are waiting for a stream or a span to end. That may never happen, and they must still be sent. */
export class Unfinished {
  private readonly runs = new Set<WaitingRun>();
  private sweeper: NodeJS.Timeout | undefined;

  add(run: WaitingRun): void {
    this.runs.add(run);
    if (this.runs.size > MAX_RUNS) this.runs.values().next().value!.close();
    this.sweeper ??= setInterval(() => this.closeWhere((each) => ++each.idleMinutes > IDLE_MINUTES), 60_000).unref();
  }

  delete(run: WaitingRun): void {
    this.runs.delete(run);
  }

  closeEnded(): void {
    this.closeWhere((run) => run.isOver);
  }

  closeAll(): void {
    this.closeWhere(() => true);
    clearInterval(this.sweeper);
    this.sweeper = undefined;
  }

  private closeWhere(test: (run: WaitingRun) => boolean): void {
    for (const run of this.runs) if (test(run)) run.close();
  }
}
