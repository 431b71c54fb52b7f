import { TOPICS } from '@agentdrift/contracts';
import kafkajs, { type Admin } from 'kafkajs';
import type { Lag, Offsets } from './bus.js';

export const consumerGroup = (prefix: string, service: string, topic: string): string =>
  `${prefix}agentdrift.${service}.${topic}`;

/** The broker's own setting, since a topic may have been made or changed by someone else. Infinity for none. */
export async function retention(admin: Admin, name: string, unit: 'ms' | 'bytes'): Promise<number> {
  const { resources } = await admin.describeConfigs({
    includeSynonyms: false,
    resources: [{ type: kafkajs.ConfigResourceTypes.TOPIC, name, configNames: [`retention.${unit}`] }],
  });
  const limit = Number(resources[0]!.configEntries[0]!.configValue);
  return limit < 0 ? Infinity : limit;
}

async function lagOf(admin: Admin, groupId: string, topic: string): Promise<Omit<Lag, 'service' | 'topic'>> {
  const halfway = Math.max(1, Date.now() - Math.round((await retention(admin, topic, 'ms')) / 2));
  // The ends are read before the group's position, which can then only have moved on: the lag is never overstated.
  const ends = await admin.fetchTopicOffsets(topic);
  const young = await admin.fetchTopicOffsetsByTimestamp(topic, halfway);
  const [group] = await admin.fetchOffsets({ groupId, topics: [topic] });
  const lag = { unread: 0, aging: 0, lost: 0 };
  for (const { partition, low, high } of ends) {
    const offsetIn = (offsets: { partition: number; offset: string }[]): number =>
      Number(offsets.find((entry) => entry.partition === partition)!.offset);
    const committed = offsetIn(group!.partitions);
    const next = Math.max(committed, Number(low));
    lag.unread += Math.max(0, Number(high) - next);
    lag.aging += Math.max(0, Math.min(offsetIn(young), Number(high)) - next);
    if (committed >= 0) lag.lost += next - committed;
  }
  return lag;
}

/** How far each of the installation's consumer groups is behind, whether or not it has a member. */
export async function readLags(admin: Admin, prefix: string): Promise<Lag[]> {
  const { groups } = await admin.listGroups();
  const lags: Lag[] = [];
  for (const { groupId } of groups) {
    const service = groupId.slice(prefix.length).split('.')[1] ?? '';
    const topic = TOPICS.find(({ name }) => groupId === consumerGroup(prefix, service, name))?.name;
    if (topic) lags.push({ service, topic, ...(await lagOf(admin, groupId, prefix + topic)) });
  }
  return lags;
}

/** What Kafka has deleted counts as read, since nobody can wait for it. */
export async function readOffsets(admin: Admin, groupId: string, topic: string): Promise<Offsets> {
  const [ends, [group]] = await Promise.all([
    admin.fetchTopicOffsets(topic),
    admin.fetchOffsets({ groupId, topics: [topic] }),
  ]);
  const committed = new Map(group!.partitions.map(({ partition, offset }) => [partition, Number(offset)]));
  const offsets: Offsets = { written: [], read: [] };
  for (const { partition, low, high } of ends) {
    offsets.written[partition] = Number(high);
    offsets.read[partition] = Math.max(committed.get(partition) ?? 0, Number(low));
  }
  return offsets;
}
