import { hash } from 'node:crypto';
import { inGroups, type Topic } from '@agentdrift/contracts';
import kafkajs, { type Kafka, type Message, type Producer } from 'kafkajs';
import type { EnvelopeCodec } from './envelope.js';

/** A broker takes about 1 MiB for one partition in one request. */
const REQUEST_BYTES = 950_000;
const MESSAGE_OVERHEAD_BYTES = 1000;

const bytesOf = ({ value }: Message): number => Buffer.byteLength(value ?? '') + MESSAGE_OVERHEAD_BYTES;

export class KafkaPublisher {
  private readonly producer: Producer;
  /** Oldest first. */
  private readonly unanswered = new Set<{ since: number }>();
  private nextPartition = Math.floor(Math.random() * 1000);

  constructor(
    kafka: Kafka,
    private readonly codec: EnvelopeCodec,
    private readonly prefix: string,
    private readonly partitions: ReadonlyMap<string, number>,
  ) {
    // `idempotent` stays off: kafkajs can reuse a sequence number, and the broker then drops a message that it acknowledges.
    this.producer = kafka.producer({
      allowAutoTopicCreation: false,
      createPartitioner: kafkajs.Partitioners.DefaultPartitioner,
    });
  }

  /** How long the oldest request that Kafka has not answered has been waiting. */
  get waitingMs(): number {
    const [oldest] = this.unanswered;
    return oldest ? performance.now() - oldest.since : 0;
  }

  connect(): Promise<void> {
    return this.producer.connect();
  }

  async publish<Item>(topic: Topic<Item>, projectId: number, items: readonly Item[]): Promise<void> {
    const encoded = Array.from(this.byPartition(topic, projectId, items), ([partition, own]) =>
      this.codec
        .encode(topic, projectId, own)
        .then((messages) => messages.map((message) => ({ ...message, partition }))),
    );
    for (const messages of inGroups((await Promise.all(encoded)).flat(), REQUEST_BYTES, bytesOf)) {
      const request = { since: performance.now() };
      this.unanswered.add(request);
      await this.producer
        .send({ topic: this.prefix + topic.name, acks: -1, timeout: 10_000, messages })
        .finally(() => this.unanswered.delete(request));
    }
  }

  disconnect(): Promise<void> {
    return this.producer.disconnect();
  }

  /** Partitions are chosen here, not by the client, so that all the agents of one partition share an envelope. */
  private byPartition<Item>(
    topic: Topic<Item>,
    projectId: number,
    items: readonly Item[],
  ): Map<number, readonly Item[]> {
    const count = this.partitions.get(topic.name)!;
    if (!topic.key) return new Map([[this.nextPartition++ % count, items]]);
    const groups = new Map<number, Item[]>();
    const groupOfKey = new Map<string, Item[]>();
    for (const item of items) {
      const key = topic.key(item);
      let group = groupOfKey.get(key);
      if (!group) {
        const partition = hash('sha256', `${projectId}/${key}`, 'buffer').readUInt32BE() % count;
        group = groups.get(partition) ?? [];
        groups.set(partition, group);
        groupOfKey.set(key, group);
      }
      group.push(item);
    }
    return groups;
  }
}
