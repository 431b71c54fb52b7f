import type { Offsets } from '@agentdrift/platform';

/** Past this many, checkpoints are thinned out, which only makes the watermark move in larger steps. */
const MAX_CHECKPOINTS = 1000;

/** All that ingest received before `receivedTo` lies below these offsets. */
interface Checkpoint {
  receivedTo: number;
  written: readonly number[];
}

/** Keeps the last of each of half as many equal stretches of time. */
function thinned(checkpoints: readonly Checkpoint[]): Checkpoint[] {
  const stretchMs = (2 * (checkpoints.at(-1)!.receivedTo - checkpoints[0]!.receivedTo)) / MAX_CHECKPOINTS;
  return [...new Map(checkpoints.map((item) => [Math.floor(item.receivedTo / stretchMs), item])).values()];
}

/**
 * The time before which all that ingest received has been read from one topic. It goes by offsets alone, because a
 * message's own time is whatever its producer says. Times are Unix milliseconds.
 */
export class Watermark {
  /** 0 until the first checkpoint has been passed. */
  readTo = 0;
  private checkpoints: Checkpoint[] = [];
  private partitions: { read: number; movedAt: number }[] = [];

  /** The last time that every partition was seen to move, or to have nothing unread. */
  get movedAt(): number {
    return Math.min(...this.partitions.map(({ movedAt }) => movedAt));
  }

  /** All that ingest received before `writtenTo` was on the topic before the offsets were fetched. Gives `readTo`. */
  advance(writtenTo: number, { written, read }: Offsets, now: number): number {
    if (writtenTo > (this.checkpoints.at(-1)?.receivedTo ?? this.readTo))
      this.checkpoints.push({ receivedTo: writtenTo, written });
    const isPassed = (checkpoint: Checkpoint): boolean => checkpoint.written.every((end, at) => read[at]! >= end);
    this.readTo = this.checkpoints.findLast(isPassed)?.receivedTo ?? this.readTo;
    this.checkpoints = this.checkpoints.filter(({ receivedTo }) => receivedTo > this.readTo);
    if (this.checkpoints.length > MAX_CHECKPOINTS) this.checkpoints = thinned(this.checkpoints);
    this.partitions = read.map((offset, at) => {
      const before = this.partitions[at];
      return before?.read === offset && offset < written[at]! ? before : { read: offset, movedAt: now };
    });
    return this.readTo;
  }
}
