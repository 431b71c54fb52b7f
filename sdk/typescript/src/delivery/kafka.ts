import type { Exporter } from './exporter.js';

/** The part of a kafkajs producer that is used. */
export interface KafkaProducer {
  connect(): Promise<void>;
  disconnect(): Promise<void>;
  send(record: {
    topic: string;
    acks: number;
    messages: { key: string; value: string; headers?: Record<string, string> }[];
  }): Promise<unknown>;
}

export interface KafkaExporterOptions {
  /** A producer for the exporter alone, which connects it and disconnects it at `shutdown`. */
  producer: KafkaProducer;
  /** Default: `traces.raw`. */
  topic?: string;
  /** Default: the project `default`. */
  project?: string;
}

/** Under a broker's default limit of 1 MiB, with room for keys and headers. */
const MAX_BATCH_BYTES = 850_000;

/** Writes each trace as one message, straight to the server's topic. */
export function kafkaExporter({ producer, topic = 'traces.raw', project }: KafkaExporterOptions): Exporter {
  const headers = project === undefined ? undefined : { project };
  let connected = false;
  return {
    maxBatchBytes: MAX_BATCH_BYTES,
    async export(traces) {
      if (!connected) await producer.connect();
      connected = true;
      const messages = traces.map(({ runId, json }) => ({ key: runId, value: json, headers }));
      await producer.send({ topic, acks: -1, messages });
    },
    async shutdown() {
      connected = false;
      await producer.disconnect();
    },
  };
}
