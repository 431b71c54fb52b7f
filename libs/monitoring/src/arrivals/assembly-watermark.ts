import { OTLP_GAP_WAIT_SECONDS, SECOND_MS } from '@agentdrift/contracts';
import { Watermark } from './watermark.js';

/** Spans that are read this long after they came in, or this much of them at once, were in a backlog. */
const BACKLOG_MS = 5 * SECOND_MS;
/** A trace that is being closed is no longer due, and its run is not yet on the next topic. */
const CLOSING_MS = 2 * SECOND_MS;

/**
 * An OTLP trace with a gap waits some seconds after it is read. In a backlog, the runs of many minutes would overtake it
 * meanwhile, so there the closing of traces is one more queue to wait for, with the times that they are due as offsets.
 */
export class AssemblyWatermark {
  private readonly watermark = new Watermark();
  private spansReadTo = 0;
  private lastDueInBacklog = 0;
  private recent: { at: number; nextClosing: number }[] = [];

  constructor(private readonly nextClosing: () => Promise<number>) {}

  /** Takes the time of receipt up to which spans have been read, and gives the one up to which they have become runs. */
  async advance(spansReadTo: number, now: number): Promise<number> {
    if (spansReadTo > this.spansReadTo && now - this.spansReadTo > BACKLOG_MS)
      this.lastDueInBacklog = now + OTLP_GAP_WAIT_SECONDS * SECOND_MS;
    this.spansReadTo = spansReadTo;
    this.recent = this.recent.filter(({ at }) => at > now - CLOSING_MS);
    if (this.lastDueInBacklog > 0) this.recent.push({ at: now, nextClosing: await this.nextClosing() });
    const closedTo = Math.min(...this.recent.map(({ nextClosing }) => nextClosing));
    const readTo = this.watermark.advance(spansReadTo, { written: [this.lastDueInBacklog], read: [closedTo] }, now);
    if (readTo === spansReadTo) this.lastDueInBacklog = 0;
    return readTo;
  }
}
