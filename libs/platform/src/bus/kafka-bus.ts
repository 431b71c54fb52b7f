import { type ServiceName, type Topic, TOPICS } from '@agentdrift/contracts';
import type { Admin, Kafka } from 'kafkajs';
import { waitFor } from '../concurrency/wait-for.js';
import type { KafkaSettings } from '../config.js';
import { Bus, type Lag, type Offsets } from './bus.js';
import type { Safeguards } from './retrying-delivery.js';
import type { EnvelopeCodec } from './envelope.js';
import { createKafka, ensureTopics } from './kafka-client.js';
import { consumerGroup, readLags, readOffsets } from './kafka-lag.js';
import { KafkaPublisher } from './kafka-publisher.js';
import { KafkaSubscriber } from './kafka-subscriber.js';

/** A cluster's bus. A service reads each of its topics in the consumer group `PREFIXagentdrift.SERVICE.TOPIC`. */
export class KafkaBus extends Bus {
  /** Set between `connect` and `listen`: they come from the Nest application, which is created with this bus. */
  safeguards!: Safeguards;
  private readonly subscribers: KafkaSubscriber<never>[] = [];

  private constructor(
    private readonly kafka: Kafka,
    private readonly admin: Admin,
    private readonly codec: EnvelopeCodec,
    private readonly publisher: KafkaPublisher,
    private readonly prefix: string,
    private readonly service: string,
  ) {
    super();
  }

  static async connect(settings: KafkaSettings, codec: EnvelopeCodec, service: string): Promise<KafkaBus> {
    const kafka = createKafka(settings, `agentdrift-${service}`);
    const prefix = settings.AGENTDRIFT_TOPIC_PREFIX;
    const publisher = new KafkaPublisher(
      kafka,
      codec,
      prefix,
      await waitFor('Kafka', () => ensureTopics(kafka, settings)),
    );
    await waitFor('Kafka', () => publisher.connect());
    const admin = kafka.admin();
    await waitFor('Kafka', () => admin.connect());
    return new KafkaBus(kafka, admin, codec, publisher, prefix, service);
  }

  get alive(): boolean {
    return this.subscribers.every(({ alive }) => alive);
  }

  async check(): Promise<void> {
    if (!this.subscribers.every(({ joined }) => joined)) throw new Error('A consumer is not in its group');
    await this.admin.describeCluster();
  }

  /** Whether Kafka answers, and has kept no request to publish waiting for longer than this. */
  async isResponsive(withinMs: number): Promise<boolean> {
    await this.admin.describeCluster();
    return this.publisher.waitingMs < withinMs;
  }

  lags(): Promise<Lag[]> {
    return readLags(this.admin, this.prefix);
  }

  offsets(service: ServiceName, { name }: Topic<never>): Promise<Offsets> {
    return readOffsets(this.admin, consumerGroup(this.prefix, service, name), this.prefix + name);
  }

  protected transmit<Item>(topic: Topic<Item>, projectId: number, items: readonly Item[]): Promise<void> {
    return this.publisher.publish(topic, projectId, items);
  }

  async listen(ready: () => void): Promise<void> {
    const starting = TOPICS.filter(({ name }) => this.getHandlers().has(name)).map((topic) => {
      const subscriber = new KafkaSubscriber(this.kafka, {
        groupId: consumerGroup(this.prefix, this.service, topic.name),
        topic,
        codec: this.codec,
        safeguards: this.safeguards,
        deliver: (batch) => this.deliver(topic.name, batch),
      });
      this.subscribers.push(subscriber);
      return subscriber.start(this.prefix + topic.name);
    });
    await Promise.all(starting);
    ready();
  }

  async close(): Promise<void> {
    await Promise.all(this.subscribers.map((subscriber) => subscriber.stop()));
  }

  async disconnect(): Promise<void> {
    await Promise.all([this.publisher.disconnect(), this.admin.disconnect()]);
  }
}
