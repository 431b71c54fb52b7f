import { randomUUID } from 'node:crypto';
import { EnvelopeCodec, Keyring, log } from '@agentdrift/platform';
import { KafkaBus } from '../libs/platform/src/bus/kafka-bus.js';
import { kafkaSchema, readSettings } from '../libs/platform/src/config.js';
import { itKeepsTheBusContract } from '../libs/platform/test/bus-contract.js';
import { describeWithServers, infrastructure } from './support/deploy.js';

describeWithServers('the Kafka bus', () => {
  itKeepsTheBusContract(async () => {
    log.level = 'silent';
    const settings = readSettings(kafkaSchema, {
      KAFKA_BROKERS: infrastructure().kafka,
      AGENTDRIFT_TOPIC_PREFIX: `${randomUUID()}.`,
      AGENTDRIFT_TOPIC_PARTITIONS: '3',
    });
    const bus = await KafkaBus.connect(settings, new EnvelopeCodec(new Keyring(['k'.repeat(32)])), 'contract');
    bus.safeguards = {
      attempts: { read: async () => ({ done: 0, tries: 0 }), save: async () => {}, forget: async () => {} },
      stallMs: 16_000,
      pauseMs: 100,
      serversAreHealthy: async () => true,
      setAside: () => Promise.reject(new Error('No test expects a dead letter')),
    };
    return bus;
  });
});
