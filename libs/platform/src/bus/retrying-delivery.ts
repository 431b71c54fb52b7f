import { setTimeout as sleep } from 'node:timers/promises';
import { settlesWithin } from '../concurrency/deadline.js';
import { mayBeCausedByMessage } from '../concurrency/outage.js';
import { Slots } from '../concurrency/slots.js';
import { backoffMs } from '../concurrency/backoff.js';
import { log } from '../telemetry/log.js';
import { METRICS } from '../telemetry/metrics.js';
import type { Batch, ForeignMessage, Parcel } from './bus.js';
import type { BatchPlace, BatchProgress, ConsumerAttemptRepository } from './consumer-attempt.repository.js';

/** One item of a service's message, as the JSON that a dead letter would keep. */
export interface HeldItem {
  /** Topic, partition, offset, and its place in the message. */
  origin: string;
  /** Whose it is and when it was sent. The items of one message share this object. */
  parcel: Omit<Parcel<never>, 'items'>;
  json: string;
}

/** The least that can be delivered, or set aside: one item of a service's message, or a producer's whole message. */
export type Piece = HeldItem | ForeignMessage;

/** What a retrying delivery needs of the process around it. */
export interface Safeguards {
  attempts: Pick<ConsumerAttemptRepository, 'read' | 'save' | 'forget'>;
  /** An attempt that takes longer has stalled, if the servers are healthy. */
  stallMs: number;
  /** The pause after an item's first failure. It doubles, so that the last try comes after every cache has expired. */
  pauseMs: number;
  serversAreHealthy(): Promise<boolean>;
  setAside(topicName: string, piece: Piece, reason: string): Promise<void>;
}

/** The consumer is stopping, or may have lost its partition. */
export class DeliveryCancelled extends Error {}

type Outcome = 'done' | 'outage' | 'stalled' | 'failed';

const MAX_TRIES = 3;
const STALL_STEPS = 4;
const REASONS = {
  failed: `it failed ${MAX_TRIES} times while the servers were healthy; the service's log has the error`,
  stalled: `it stalled or stopped its consumer ${MAX_TRIES} times while the servers were healthy`,
};

/** Counted attempts start one at a time, so that one which kills the process is not blamed on another. */
const starting = new Slots(1);
const HEAD_START_MS = 1000;

function batchOf<Item>(pieces: readonly Piece[]): Batch<Item> {
  const foreign: ForeignMessage[] = [];
  const parcels = new Map<HeldItem['parcel'], Parcel<Item> & { items: Item[] }>();
  for (const piece of pieces) {
    if (!('json' in piece)) foreign.push(piece);
    else {
      if (!parcels.has(piece.parcel)) parcels.set(piece.parcel, { ...piece.parcel, items: [] });
      parcels.get(piece.parcel)!.items.push(JSON.parse(piece.json) as Item);
    }
  }
  return { parcels: [...parcels.values()], foreign };
}

/**
 * Gets one partition's batches through a subscriber. It narrows a failure down to the item that causes it, and sets that
 * aside. Each attempt is recorded in Postgres before it begins, so that one which hangs or kills the process counts too. An
 * attempt that an outage ended does not count, and is repeated for as long as it takes.
 */
export class RetryingDelivery<Item> {
  constructor(
    private readonly topicName: string,
    private readonly deliver: (batch: Batch<Item>) => Promise<void>,
    private readonly safeguards: Safeguards,
    /** False once the consumer is stopping, or may have lost the partition. */
    private readonly isWanted: () => boolean,
  ) {}

  /** One attempt that is not recorded. Nearly every batch needs no more. */
  tryQuickly(batch: Batch<Item>): Promise<Outcome> {
    return this.outcomeOf(this.deliver(batch));
  }

  /** Resolves when every piece is delivered or set aside. It rejects with `DeliveryCancelled`. */
  async finish(place: BatchPlace, pieces: readonly Piece[], hasStalled: boolean): Promise<void> {
    let { done, tries } = await this.persist(() => this.safeguards.attempts.read(place));
    // Halving finds a failure in a few quick attempts. Each stall or crash is costly, so those go one at a time.
    let oneByOne = hasStalled || tries > 0;
    let size = pieces.length;
    let reason = REASONS.stalled;
    for (let outages = 0; done < pieces.length;) {
      if (tries >= MAX_TRIES) {
        await this.persist(() => this.safeguards.setAside(this.topicName, pieces[done]!, reason));
        [done, tries, size, oneByOne] = [done + 1, 0, pieces.length, false];
        continue;
      }
      const some = pieces.slice(done, done + (oneByOne ? 1 : size));
      const outcome = await this.tryCounted(place, { done, tries: tries + 1 }, some);
      if (outcome === 'done') {
        [done, tries, outages] = [done + some.length, 0, 0];
      } else if (outcome === 'outage') {
        await this.safeguards.attempts.save(place, { done, tries }).catch(() => {});
        await sleep(backoffMs(outages++));
      } else if (some.length > 1) {
        size = Math.ceil(some.length / 2);
        oneByOne = outcome === 'stalled';
      } else {
        reason = REASONS[outcome];
        if (++tries < MAX_TRIES && outcome === 'failed')
          await sleep(backoffMs(tries - 1, { firstMs: this.safeguards.pauseMs, longestMs: Infinity }));
      }
    }
  }

  /** Repeats a step that only an outage can fail. It rejects with `DeliveryCancelled`. */
  async persist<T>(step: () => Promise<T>): Promise<T> {
    for (let failures = 0; ; failures++) {
      if (!this.isWanted()) throw new DeliveryCancelled();
      try {
        return await step();
      } catch (error) {
        this.report(error);
        await sleep(backoffMs(failures));
      }
    }
  }

  private async tryCounted(place: BatchPlace, progress: BatchProgress, pieces: readonly Piece[]): Promise<Outcome> {
    const { outcome } = await starting.use(async () => {
      await this.persist(() => this.safeguards.attempts.save(place, progress));
      const outcome = this.outcomeOf(this.deliver(batchOf(pieces)));
      await settlesWithin(HEAD_START_MS, outcome);
      return { outcome };
    });
    return outcome;
  }

  private async outcomeOf(delivery: Promise<void>): Promise<Outcome> {
    while (!(await this.endsInTime(delivery))) {
      if (!this.isWanted()) return 'outage';
      if (!(await this.safeguards.serversAreHealthy())) continue;
      this.report(new Error(`no end within ${this.safeguards.stallMs / 1000} s`));
      return 'stalled';
    }
    try {
      await delivery;
      return 'done';
    } catch (error) {
      this.report(error);
      return mayBeCausedByMessage(error) && (await this.safeguards.serversAreHealthy()) ? 'failed' : 'outage';
    }
  }

  /** It waits in several steps, so that a pause of the whole process uses up one step rather than the whole limit. */
  private async endsInTime(delivery: Promise<void>): Promise<boolean> {
    for (let step = 0; step < STALL_STEPS; step++) {
      if (await settlesWithin(this.safeguards.stallMs / STALL_STEPS, delivery)) return true;
    }
    return false;
  }

  private report(error: unknown): void {
    log.error({ err: error }, `a batch of ${this.topicName} failed, and will be tried again`);
    METRICS.failures.inc({ work: `consuming ${this.topicName}` });
  }
}
