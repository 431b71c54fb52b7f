import { AsyncResource } from 'node:async_hooks';
import { performance } from 'node:perf_hooks';
import { messageOf, rearmWarning, warnOnce } from '../warn.js';
import { type EncodedTrace, type Exporter, type Refusal, RetryLater } from './exporter.js';

const BATCH_DELAY_MS = 1000;
const BATCH_RUNS = 500;
const BATCH_BYTES = 4 * 1024 * 1024;
const EXPORT_TIMEOUT_MS = 30_000;
const FIRST_BACKOFF_MS = 200;
const LONGEST_BACKOFF_MS = 30_000;

export interface Stats {
  sent: number;
  /** Waiting for delivery. */
  queued: number;
  /** Lost to a full queue, or still waiting at shutdown. */
  dropped: number;
  /** Refused by the server. */
  rejected: number;
}

interface Flush {
  /** It is done when this many runs have left the queue. */
  target: number;
  deadline: number;
  finish(): void;
}

/** Delivers traces in order and in batches, one batch at a time. Only a flush keeps the process alive. */
export class Queue {
  private exporter: Exporter | undefined;
  private maxBytes = 0;
  private traces: EncodedTrace[] = [];
  private bytes = 0;
  private removed = 0;
  private readonly counts = { sent: 0, dropped: 0, rejected: 0 };
  private lostAtLastFlush = 0;
  private readonly flushes = new Set<Flush>();
  private timer: NodeJS.Timeout | undefined;
  private sending = false;
  private failures = 0;
  /** Set by `Retry-After`, which a flush obeys too. */
  private notBefore = 0;
  /** Bound here so that an exporter never runs inside whichever run happened to fill the batch. */
  private readonly startSending = AsyncResource.bind(() => void this.send());

  connect(exporter: Exporter, maxBytes: number): void {
    this.exporter = exporter;
    this.maxBytes = maxBytes;
  }

  get maxBatchBytes(): number {
    return this.exporter?.maxBatchBytes ?? BATCH_BYTES;
  }

  stats(): Stats {
    return { ...this.counts, queued: this.traces.length };
  }

  add(trace: EncodedTrace): void {
    if (this.bytes + trace.bytes > this.maxBytes) {
      this.drop('The queue is full, so new runs are being dropped. stats() counts them.');
      return;
    }
    const wasFull = this.hasFullBatch();
    this.traces.push(trace);
    this.bytes += trace.bytes;
    if (this.sending || this.failures > 0) return;
    if (!wasFull && this.hasFullBatch()) this.sendAfter(0);
    else if (!this.timer) this.sendAfter(BATCH_DELAY_MS);
  }

  drop(warning: string): void {
    this.counts.dropped++;
    warnOnce(warning, warning);
  }

  async flush(timeoutMs: number): Promise<boolean> {
    const target = this.removed + this.traces.length;
    const lostBefore = this.lostAtLastFlush;
    if (this.traces.length > 0) await this.waitFor(target, timeoutMs);
    this.lostAtLastFlush = this.counts.dropped + this.counts.rejected;
    return this.removed >= target && this.lostAtLastFlush === lostBefore;
  }

  flushSync(timeoutMs: number): void {
    const deadline = performance.now() + timeoutMs;
    while (this.traces.length > 0 && performance.now() < deadline) {
      const batch = this.nextBatch();
      try {
        if (!this.exporter!.exportSync?.(batch, deadline - performance.now())) return;
      } catch {
        return;
      }
      this.counts.sent += this.remove(batch.length);
    }
  }

  /** Gives up on what is waiting, and says how many runs that was. */
  discard(): number {
    const lost = this.remove(this.traces.length);
    this.counts.dropped += lost;
    this.lostAtLastFlush += lost;
    this.failures = this.notBefore = 0;
    clearTimeout(this.timer);
    this.timer = undefined;
    return lost;
  }

  async closeExporter(): Promise<void> {
    try {
      await this.exporter?.shutdown?.();
    } catch (error) {
      warnOnce('shutdown', `The exporter did not shut down: ${messageOf(error)}`);
    }
  }

  private waitFor(target: number, timeoutMs: number): Promise<void> {
    return new Promise((resolve) => {
      const finish = (): void => {
        clearTimeout(timer);
        this.flushes.delete(flush);
        resolve();
      };
      const flush = { target, deadline: performance.now() + timeoutMs, finish };
      const timer = setTimeout(finish, Math.min(timeoutMs, 2 ** 31 - 1));
      this.flushes.add(flush);
      const wait = this.notBefore - performance.now();
      if (wait > 0) this.sendAfter(wait);
      else this.startSending();
    });
  }

  private hasFullBatch(): boolean {
    return this.traces.length >= BATCH_RUNS || this.bytes >= Math.min(this.maxBatchBytes, this.maxBytes / 2);
  }

  private sendAfter(delayMs: number): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(this.startSending, delayMs).unref();
    for (const flush of this.flushes) if (flush.deadline < performance.now() + delayMs) flush.finish();
  }

  private nextBatch(): EncodedTrace[] {
    let room = this.maxBatchBytes;
    const over = this.traces.findIndex(({ bytes }, index) => (room -= bytes) < 0 || index === BATCH_RUNS);
    return this.traces.slice(0, over < 0 ? undefined : Math.max(1, over));
  }

  private remove(count: number): number {
    for (const { bytes } of this.traces.splice(0, count)) this.bytes -= bytes;
    this.removed += count;
    for (const flush of this.flushes) if (flush.target <= this.removed) flush.finish();
    return count;
  }

  private async send(): Promise<void> {
    clearTimeout(this.timer);
    this.timer = undefined;
    if (this.sending || this.traces.length === 0) return;
    this.sending = true;
    try {
      do await this.sendBatch();
      while (this.traces.length > 0 && (this.flushes.size > 0 || this.hasFullBatch()));
      if (this.traces.length > 0) this.sendAfter(BATCH_DELAY_MS);
    } catch (error) {
      this.backOff(error);
    } finally {
      this.sending = false;
    }
  }

  private async sendBatch(): Promise<void> {
    const batch = this.nextBatch();
    const wasDiscarded = (): boolean => this.traces[0] !== batch[0];
    const refusal = await this.exportInTime(batch).catch((error: unknown) => {
      if (!wasDiscarded()) throw error;
    });
    if (wasDiscarded()) return;
    this.failures = 0;
    rearmWarning('down');
    const refused = refusal?.count ?? 0;
    if (refused > 0) warnOnce('refused', `Runs were refused (stats() counts them): ${refusal!.reason}`);
    this.counts.rejected += refused;
    this.counts.sent += batch.length - refused;
    this.remove(batch.length);
  }

  private exportInTime(batch: EncodedTrace[]): Promise<Refusal | void> {
    let timer: NodeJS.Timeout;
    return new Promise<Refusal | void>((resolve, reject) => {
      timer = setTimeout(() => reject(new Error('the exporter timed out')), EXPORT_TIMEOUT_MS).unref();
      Promise.resolve(this.exporter!.export(batch)).then(resolve, reject);
    }).finally(() => clearTimeout(timer));
  }

  private backOff(error: unknown): void {
    warnOnce('down', `Runs cannot be delivered, and are being kept for another try: ${messageOf(error)}`);
    const asked = error instanceof RetryLater ? error.afterMs : 0;
    const backoff = Math.min(FIRST_BACKOFF_MS * 2 ** this.failures++, LONGEST_BACKOFF_MS);
    this.notBefore = performance.now() + asked;
    this.sendAfter(asked + backoff * (0.5 + Math.random() / 2));
  }
}
