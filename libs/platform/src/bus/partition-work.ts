import { setTimeout as sleep } from 'node:timers/promises';
import type { Topic } from '@agentdrift/contracts';
import type { EachBatchPayload } from 'kafkajs';
import type { Slots } from '../concurrency/slots.js';
import { backoffMs } from '../concurrency/backoff.js';
import { log } from '../telemetry/log.js';
import type { Batch } from './bus.js';
import { RetryingDelivery, DeliveryCancelled, type Piece, type Safeguards } from './retrying-delivery.js';
import type { BatchPlace } from './consumer-attempt.repository.js';
import type { Decoded, EnvelopeCodec } from './envelope.js';
import { type KafkaRecord, type PackedBatch, readRecords } from './kafka-records.js';

/** Who reads a topic, and how. */
export interface Subscription<Item> {
  groupId: string;
  topic: Topic<Item>;
  codec: EnvelopeCodec;
  safeguards: Safeguards;
  deliver: (batch: Batch<Item>) => Promise<void>;
}

/** A consumer's membership of its group, from one joining to the next. */
export interface Membership {
  /** The partitions on which it has committed a batch. */
  underWay: Set<number>;
  /** Limits how many batches are in memory at once. */
  slots: Slots;
  /** False once it has joined again, and the partition may be another's. */
  isOwner(): boolean;
  isStopping(): boolean;
}

/** A fetch is compressed, so it is handed over in batches that end on reaching either of these. */
const BATCH = { items: 1000, bytes: 4 * 2 ** 20 };

/** Takes what one fetch brought for one partition through its subscriber, and commits after each batch. */
export class PartitionWork<Item> {
  private readonly delivery: RetryingDelivery<Item>;

  constructor(
    private readonly subscription: Subscription<Item>,
    private readonly fetched: EachBatchPayload,
    private readonly membership: Membership,
  ) {
    const { topic, deliver, safeguards } = subscription;
    this.delivery = new RetryingDelivery(topic.name, deliver, safeguards, () => this.isWanted());
  }

  /** Never rejects: kafkajs would stop the consumer for good on some errors. What is not committed is fetched again. */
  async run(): Promise<void> {
    const records = this.records();
    try {
      for (let more = true; more;) more = await this.membership.slots.use(() => this.nextBatch(records));
    } catch (error) {
      if (!(error instanceof DeliveryCancelled))
        log.error({ err: error }, `reading ${this.fetched.batch.topic} failed`);
    } finally {
      await records.return(undefined);
    }
  }

  private isWanted(): boolean {
    return this.membership.isOwner() && !this.membership.isStopping();
  }

  private async *records(): AsyncGenerator<KafkaRecord> {
    const { messages, fetchedOffset } = this.fetched.batch as unknown as {
      messages: PackedBatch[];
      fetchedOffset: string;
    };
    for (const { packed } of messages) yield* readRecords(packed, Number(fetchedOffset));
  }

  /** Says whether more may follow. */
  private async nextBatch(unread: AsyncGenerator<KafkaRecord>): Promise<boolean> {
    if (!this.isWanted()) return false;
    const { batch, records, items, isLast } = await this.read(unread);
    const { partition, messages } = this.fetched.batch;
    // Compaction can leave a batch without its last message, and the offset has to get past that too.
    const offset = isLast ? messages.at(-1)!.offset : String(records.at(-1)!.offset);
    if (records.length === 0) return this.commit(offset).then(() => false);
    const place: BatchPlace = {
      consumer: `${this.subscription.groupId}/${partition}`,
      firstMessage: `${records[0]!.offset}@${records[0]!.timestamp}`,
    };
    // A message that crashed a consumer is in the first batch that the next one reads. So attempts at a partition's
    // first batch are recorded, and later batches get an unrecorded try first.
    const quick = this.membership.underWay.has(partition) ? await this.delivery.tryQuickly(batch) : undefined;
    if (quick !== 'done') await this.delivery.finish(place, await this.pieces(records), quick === 'stalled');
    const { attempts } = this.subscription.safeguards;
    if (!(await this.commit(offset))) {
      // Work that outlasts the session could otherwise be done again and again, and never be committed.
      log.warn(
        { origin: this.originOf(records[0]!) },
        'a batch was finished too late to commit, and will be passed over',
      );
      await attempts.save(place, { done: items, tries: 0 });
      return false;
    }
    this.membership.underWay.add(partition);
    if (quick !== 'done') await attempts.forget(place);
    return !isLast;
  }

  private async read(
    unread: AsyncGenerator<KafkaRecord>,
  ): Promise<{ batch: Batch<Item>; records: KafkaRecord[]; items: number; isLast: boolean }> {
    const batch: Batch<Item> = { parcels: [], foreign: [] };
    const records: KafkaRecord[] = [];
    let [items, bytes] = [0, 0];
    while (items < BATCH.items && bytes < BATCH.bytes) {
      const next = await unread.next();
      if (next.done) return { batch, records, items, isLast: true };
      records.push(next.value);
      const { message, size } = await this.decode(next.value);
      if ('items' in message) batch.parcels.push(message);
      else batch.foreign.push(message);
      items += 'items' in message ? message.items.length : 1;
      bytes += size;
    }
    return { batch, records, items, isLast: false };
  }

  private async pieces(records: readonly KafkaRecord[]): Promise<Piece[]> {
    const pieces: Piece[] = [];
    for (const record of records) {
      const { message } = await this.decode(record);
      if (!('items' in message)) pieces.push(message);
      else {
        const parcel = { projectId: message.projectId, sentAt: message.sentAt };
        for (const [at, item] of message.items.entries())
          pieces.push({ origin: `${this.originOf(record)}#${at}`, parcel, json: JSON.stringify(item) });
      }
    }
    return pieces;
  }

  private originOf({ offset }: KafkaRecord): string {
    return `${this.fetched.batch.topic}/${this.fetched.batch.partition}/${offset}`;
  }

  private decode(record: KafkaRecord): Promise<Decoded<Item>> {
    const { codec, topic } = this.subscription;
    return this.delivery.persist(() => codec.decode(topic, record, this.originOf(record)));
  }

  /** False if the partition was lost first. */
  private async commit(offset: string): Promise<boolean> {
    const { fetched } = this;
    if (!this.membership.isOwner()) return false;
    fetched.resolveOffset(offset);
    for (let failures = 0; failures === 0 || this.isWanted(); await sleep(backoffMs(failures++))) {
      try {
        await fetched.commitOffsetsIfNecessary(fetched.uncommittedOffsets());
        return true;
      } catch (error) {
        log.warn({ reason: (error as Error).message }, `an offset of ${fetched.batch.topic} could not be committed`);
      }
    }
    return false;
  }
}
