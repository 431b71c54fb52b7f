import type { Consumer, EachBatchPayload, Kafka } from 'kafkajs';
import { settlesWithin } from '../concurrency/deadline.js';
import { Slots } from '../concurrency/slots.js';
import { waitFor } from '../concurrency/wait-for.js';
import { log } from '../telemetry/log.js';
import { PartitionWork, type Subscription } from './partition-work.js';

/** How long the partitions of a killed replica wait before another takes them. */
const SESSION_TIMEOUT_MS = 10_000;
const HEARTBEAT_MS = 1000;
const RESTART_PAUSE_MS = 1000;
const STUCK_AFTER_MS = 300_000;
const BATCHES_AT_ONCE = 2;
/** kafkajs fetches again only once every partition is done, so one that takes longer is paused and finishes in the background. */
const TURN_MS = 1000;

/** One topic's consumer. An offset is committed only after the subscriber has finished with its message. */
export class KafkaSubscriber<Item> {
  joined = false;
  private consumer: Consumer | undefined;
  private stopped = false;
  private lastSignOfLife = Date.now();
  /** The partitions on which a batch has been committed since joining the group. Each joining makes a new set. */
  private underWay = new Set<number>();
  private readonly slots = new Slots(BATCHES_AT_ONCE);
  private readonly working = new Set<Promise<void>>();

  constructor(
    private readonly kafka: Kafka,
    private readonly subscription: Subscription<Item>,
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
        partitionsConsumedConcurrently: BATCHES_AT_ONCE,
        eachBatch: (fetched) => this.consume(fetched),
      });
    });
  }

  async stop(): Promise<void> {
    this.stopped = true;
    await Promise.all(this.working);
    await this.consumer?.disconnect();
  }

  /** kafkajs restarts a consumer after some errors only, so it is replaced here after any. */
  private createConsumer(kafkaTopic: string): Consumer {
    const consumer = this.kafka.consumer({
      groupId: this.subscription.groupId,
      allowAutoTopicCreation: false,
      sessionTimeout: SESSION_TIMEOUT_MS,
      heartbeatInterval: HEARTBEAT_MS,
      maxWaitTimeInMs: 500,
      maxBytes: 4_000_000,
      retry: { restartOnFailure: async () => false },
    });
    const { CRASH, GROUP_JOIN, HEARTBEAT } = consumer.events;
    consumer.on(HEARTBEAT, () => (this.lastSignOfLife = Date.now()));
    consumer.on(GROUP_JOIN, () => {
      this.joined = true;
      this.underWay = new Set();
    });
    const forget = consumer.on(CRASH, ({ payload: { error } }) => {
      forget();
      this.joined = false;
      this.underWay = new Set();
      const { name } = this.subscription.topic;
      log.warn({ reason: error.message }, `the consumer of ${name} stopped, and will be started again`);
      setTimeout(() => void this.start(kafkaTopic), RESTART_PAUSE_MS);
    });
    return consumer;
  }

  private async consume(fetched: EachBatchPayload): Promise<void> {
    const { underWay, slots } = this;
    const membership = { underWay, slots, isOwner: () => this.underWay === underWay, isStopping: () => this.stopped };
    const work = new PartitionWork(this.subscription, fetched, membership)
      .run()
      .finally(() => this.working.delete(work));
    this.working.add(work);
    if (!(await settlesWithin(TURN_MS, work))) void work.finally(fetched.pause());
  }
}
