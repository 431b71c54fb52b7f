import { setTimeout as sleep } from 'node:timers/promises';
import type { Topic } from '@agentdrift/contracts';
import type { Consumer, EachBatchPayload, Kafka } from 'kafkajs';
import { log } from '../log.js';
import { backoffMs } from '../wait-for.js';
import type { Batch } from './bus.js';
import type { EnvelopeCodec } from './envelope.js';

/** How long the partitions of a killed replica wait before another takes them. */
const SESSION_TIMEOUT_MS = 10_000;
const HEARTBEAT_MS = 1000;
/** Envelopes are compressed, so a fetch is handed over in parts to bound the memory that it takes. */
const ITEMS_PER_BATCH = 1000;

/** One topic's consumer. An offset is committed only after the subscriber has finished with its message. */
export class KafkaSubscriber<Item> {
  alive = true;
  private readonly consumer: Consumer;

  constructor(
    kafka: Kafka,
    groupId: string,
    private readonly topic: Topic<Item>,
    private readonly codec: EnvelopeCodec,
    private readonly deliver: (batch: Batch<Item>) => Promise<void>,
  ) {
    this.consumer = kafka.consumer({
      groupId,
      allowAutoTopicCreation: false,
      sessionTimeout: SESSION_TIMEOUT_MS,
      heartbeatInterval: HEARTBEAT_MS,
      maxWaitTimeInMs: 500,
      maxBytes: 4_000_000,
    });
    this.consumer.on(this.consumer.events.CRASH, ({ payload: { error, restart } }) => {
      log.error({ err: error, restart }, `the consumer of ${topic.name} stopped`);
      this.alive &&= restart;
    });
  }

  async start(kafkaTopic: string): Promise<void> {
    await this.consumer.connect();
    await this.consumer.subscribe({ topics: [kafkaTopic], fromBeginning: true });
    await this.consumer.run({
      eachBatchAutoResolve: false,
      partitionsConsumedConcurrently: 2,
      eachBatch: (fetched) => this.consume(fetched),
    });
  }

  stop(): Promise<void> {
    return this.consumer.disconnect();
  }

  /** A subscriber's error never reaches kafkajs, which would stop the consumer for good on some kinds. */
  private async consume(fetched: EachBatchPayload): Promise<void> {
    // A failed heartbeat means a rebalance. The one after each batch fails too, and is the one that kafkajs acts on.
    const heartbeats = setInterval(() => void fetched.heartbeat().catch(() => {}), HEARTBEAT_MS);
    const { messages } = fetched.batch;
    try {
      for (let done = 0, failures = 0; done < messages.length && fetched.isRunning() && !fetched.isStale();) {
        try {
          done = await this.deliverFrom(fetched.batch, done);
          fetched.resolveOffset(messages[done - 1]!.offset);
          failures = 0;
        } catch (error) {
          log.error({ err: error }, `a batch of ${this.topic.name} failed, and will be tried again`);
          await sleep(backoffMs(failures++));
        }
        await fetched.heartbeat();
      }
    } finally {
      clearInterval(heartbeats);
    }
  }

  /** Delivers one batch that starts at the given message, and gives the index of the first message after it. */
  private async deliverFrom({ topic, partition, messages }: EachBatchPayload['batch'], from: number): Promise<number> {
    const batch: Batch<Item> = { parcels: [], foreign: [] };
    let next = from;
    for (let items = 0; items < ITEMS_PER_BATCH && next < messages.length; next++) {
      const message = messages[next]!;
      const decoded = await this.codec.decode(this.topic, message, `${topic}/${partition}/${message.offset}`);
      if ('items' in decoded) batch.parcels.push(decoded);
      else batch.foreign.push(decoded);
      items += 'items' in decoded ? decoded.items.length : 1;
    }
    await this.deliver(batch);
    return next;
  }
}
