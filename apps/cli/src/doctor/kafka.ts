import { TOPICS } from '@agentdrift/contracts';
import { createKafka, type KafkaSettings, lagAlarm, readLags, retention } from '@agentdrift/platform';
import type { Admin } from 'kafkajs';
import { type Diagnosis, examine, failed, type Note, ok, warning } from './diagnosis.js';

async function topicNotes(admin: Admin, prefix: string): Promise<Note[]> {
  const names = TOPICS.map(({ name }) => prefix + name);
  const [{ brokers }, existing] = await Promise.all([admin.describeCluster(), admin.listTopics()]);
  const missing = names.filter((name) => !existing.includes(name));
  if (missing.length > 0) {
    const fix = 'Run "agentdrift migrate", or create them yourself. Check AGENTDRIFT_TOPIC_PREFIX.';
    return [failed(`these topics are missing, or closed to this user: ${missing.join(', ')}`, fix)];
  }
  const notes = [ok(`all ${names.length} topics exist, on ${brokers.length} broker(s)`)];
  for (const { name, partitions } of (await admin.fetchTopicMetadata({ topics: names })).topics) {
    if (partitions.some(({ isr, replicas }) => isr.length < replicas.length))
      notes.push(warning(`${name} has replicas that are out of sync`, 'Check that every broker runs.'));
    if (brokers.length > 1 && partitions.some(({ replicas }) => replicas.length === 1))
      notes.push(warning(`${name} is lost if one broker is`, 'Raise its replication with a reassignment.'));
    if ((await retention(admin, name, 'bytes')) < Infinity)
      notes.push(
        failed(
          `${name} has a limit on its size, past which unread messages are deleted`,
          'Set its retention.bytes to -1.',
        ),
      );
  }
  // Reading offsets reaches each partition's leader at the address that it advertises.
  await admin.fetchTopicOffsets(names[0]!);
  return notes;
}

async function lagNotes(admin: Admin, prefix: string): Promise<Note[]> {
  return (await readLags(admin, prefix)).map((lag) => {
    const alarm = lagAlarm(lag);
    return alarm ? failed(alarm.problem, alarm.fix) : ok(`${lag.service} has ${lag.unread} unread in ${lag.topic}`);
  });
}

function fixFor(reason: string): string {
  if (/SASL/i.test(reason)) return 'Check KAFKA_SASL_MECHANISM, KAFKA_SASL_USERNAME and KAFKA_SASL_PASSWORD.';
  if (/certificate|KAFKA_TLS/i.test(reason))
    return 'Check KAFKA_TLS_CA_FILE, KAFKA_TLS_CERT_FILE and KAFKA_TLS_KEY_FILE.';
  if (/authoriz/i.test(reason)) return 'Give this user the rights that docs/deployment.md lists.';
  return "Check KAFKA_BROKERS, whether the listener needs KAFKA_TLS or SASL, and the brokers' advertised addresses.";
}

export function examineKafka(settings: KafkaSettings): Promise<Diagnosis[]> {
  const check = async (): Promise<Note[]> => {
    const admin = createKafka(settings, 'agentdrift-doctor').admin({ retry: { retries: 1 } });
    const prefix = settings.AGENTDRIFT_TOPIC_PREFIX;
    try {
      await admin.connect();
      return [...(await topicNotes(admin, prefix)), ...(await lagNotes(admin, prefix))];
    } finally {
      await admin.disconnect();
    }
  };
  return examine('Kafka', check, fixFor);
}
