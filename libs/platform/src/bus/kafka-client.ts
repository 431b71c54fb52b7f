import { readFileSync } from 'node:fs';
import type { ConnectionOptions } from 'node:tls';
import { HOUR_MS, TOPICS } from '@agentdrift/contracts';
import kafkajs, { type Kafka, type SASLOptions } from 'kafkajs';
import type { KafkaSettings } from '../config.js';
import { SetupError } from '../setup-error.js';
import { log } from '../telemetry/log.js';
import { stopIdleTimers } from './kafka-idle-timer.js';
import { leaveBatchesPacked } from './kafka-records.js';

let isPatched = false;

/** The patches change every kafkajs client in the process, so importing this library must not apply them. */
function patchKafkajs(): void {
  if (isPatched) return;
  isPatched = true;
  leaveBatchesPacked();
  stopIdleTimers();
}

function readTlsFile(settings: KafkaSettings, name: `KAFKA_TLS_${'CA' | 'CERT' | 'KEY'}_FILE`): Buffer | undefined {
  const path = settings[name];
  try {
    return path === undefined ? undefined : readFileSync(path);
  } catch (error) {
    throw new SetupError(`${name}: ${(error as Error).message}`);
  }
}

function tlsOptions(settings: KafkaSettings): ConnectionOptions | false {
  const ca = readTlsFile(settings, 'KAFKA_TLS_CA_FILE');
  const cert = readTlsFile(settings, 'KAFKA_TLS_CERT_FILE');
  const key = readTlsFile(settings, 'KAFKA_TLS_KEY_FILE');
  return settings.KAFKA_TLS || ca || cert ? { ca, cert, key } : false;
}

export function createKafka(settings: KafkaSettings, clientId: string): Kafka {
  patchKafkajs();
  const { KAFKA_SASL_MECHANISM: mechanism, KAFKA_SASL_USERNAME: username, KAFKA_SASL_PASSWORD: password } = settings;
  return new kafkajs.Kafka({
    clientId,
    brokers: settings.KAFKA_BROKERS,
    ssl: tlsOptions(settings),
    sasl: mechanism && ({ mechanism, username, password } as SASLOptions),
    connectionTimeout: 5000,
    retry: { retries: 3, initialRetryTime: 200 },
    // The client reports every failed attempt; what matters is logged where it is handled.
    logLevel: kafkajs.logLevel.WARN,
    logCreator:
      () =>
      ({ log: entry }) =>
        log.debug({ reason: entry.error as unknown }, entry.message),
  });
}

/** Creates the topics that are missing, and gives every topic's number of partitions by its unprefixed name. */
export async function ensureTopics(kafka: Kafka, settings: KafkaSettings): Promise<Map<string, number>> {
  const prefix = settings.AGENTDRIFT_TOPIC_PREFIX;
  const names = TOPICS.map(({ name }) => prefix + name);
  const admin = kafka.admin();
  await admin.connect();
  try {
    const existing = new Set(await admin.listTopics());
    const { brokers } = await admin.describeCluster();
    const replicationFactor = settings.AGENTDRIFT_TOPIC_REPLICATION ?? Math.min(3, brokers.length);
    const configEntries = [
      { name: 'retention.ms', value: String(settings.AGENTDRIFT_TOPIC_RETENTION_HOURS * HOUR_MS) },
      // A broker's default limit on size would delete unread messages, with no warning beforehand.
      { name: 'retention.bytes', value: '-1' },
      // Retention only removes whole segments, and by default one stays open for a week.
      { name: 'segment.ms', value: String(Math.min(24, settings.AGENTDRIFT_TOPIC_RETENTION_HOURS) * HOUR_MS) },
      // With fewer, "all replicas" can mean the leader alone, and an acknowledged trace dies with it.
      { name: 'min.insync.replicas', value: String(replicationFactor >= 3 ? 2 : 1) },
    ];
    const missing = names
      .filter((topic) => !existing.has(topic))
      .map((topic) => ({
        topic,
        numPartitions: settings.AGENTDRIFT_TOPIC_PARTITIONS,
        replicationFactor,
        configEntries,
      }));
    if (missing.length > 0) await admin.createTopics({ topics: missing, waitForLeaders: false });
    const { topics } = await admin.fetchTopicMetadata({ topics: names });
    return new Map(topics.map(({ name, partitions }) => [name.slice(prefix.length), partitions.length]));
  } finally {
    await admin.disconnect();
  }
}
