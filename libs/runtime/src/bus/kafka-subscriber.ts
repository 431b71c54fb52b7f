import { setTimeout as sleep } from 'node:timers/promises';
import type { Topic } from '@agentdrift/contracts';
import type { Consumer, EachBatchPayload, Kafka } from 'kafkajs';
import { log } from '../log.js';
import { METRICS } from '../operations/metrics.js';
import { backoffMs, waitFor } from '../wait-for.js';
import type { Batch } from './bus.js';
import type { EnvelopeCodec } from './envelope.js';

/** How long the partitions of a killed replica wait before another takes them. */
const SESSION_TIMEOUT_MS = 10_000;
const HEARTBEAT_MS = 1000;
const RESTART_PAUSE_MS = 1000;
const STUCK_AFTER_MS = 300_000;
/** Envelopes are compressed, so a fetch is handed over in parts to bound the memory that it takes. */
const ITEMS_PER_BATCH = 1000;

/** One topic's consumer. An offset is committed only after the subscriber has finished with its message. */
export class KafkaSubscriber<Item> {
  joined = false;
  private consumer: Consumer | undefined;
  private stopped = false;
  private lastSignOfLife = Date.now();

  constructor(
    private readonly kafka: Kafka,
    private readonly groupId: string,
    private readonly topic: Topic<Item>,
    private readonly codec: EnvelopeCodec,
    private readonly deliver: (batch: Batch<Item>) => Promise<void>,
  ) {}

  /** A working consumer sends heartbeats, and one that Kafka fails keeps trying. One that does neither is stuck. */
  get alive(): boolean {
    return Date.now() - this.lastSignOfLife < STUCK_AFTER_MS;
  }

  start(kafkaTopic: string): Promise<void> {
    return waitFor('Kafka', async () => {
      this.lastSignOfLife = Date.now();
      await this.consumer?.disconnect();
      if (this.stopped) return;
      const consumer = (this.consumer = this.createConsumer(kafkaTopic));
      await consumer.connect();
      await consumer.subscribe({ topics: [kafkaTopic], fromBeginning: true });
      await consumer.run({
        eachBatchAutoResolve: false,
        // Without it, kafkajs does not commit past a transaction's marker that it fetches alone, and the lag stays above 0.
        autoCommitThreshold: 1,
        partitionsConsumedConcurrently: 2,
        eachBatch: (fetched) => this.consume(fetched),
      });
    });
  }

  async stop(): Promise<void> {
    this.stopped = true;
    await this.consumer?.disconnect();
  }

  /** kafkajs restarts a consumer after some errors only, so it is replaced here after any. */
  private createConsumer(kafkaTopic: string): Consumer {
    const consumer = this.kafka.consumer({
      groupId: this.groupId,
      allowAutoTopicCreation: false,
      sessionTimeout: SESSION_TIMEOUT_MS,
      heartbeatInterval: HEARTBEAT_MS,
      maxWaitTimeInMs: 500,
      maxBytes: 4_000_000,
      retry: { restartOnFailure: async () => false },
    });
    const { CRASH, GROUP_JOIN, HEARTBEAT } = consumer.events;
    consumer.on(HEARTBEAT, () => (this.lastSignOfLife = Date.now()));
    consumer.on(GROUP_JOIN, () => (this.joined = true));
    const forget = consumer.on(CRASH, ({ payload: { error } }) => {
      forget();
      this.joined = false;
      log.warn({ reason: error.message }, `the consumer of ${this.topic.name} stopped, and will be started again`);
      setTimeout(() => void this.start(kafkaTopic), RESTART_PAUSE_MS);
    });
    return consumer;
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
          METRICS.failures.inc({ work: `consuming ${this.topic.name}` });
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
