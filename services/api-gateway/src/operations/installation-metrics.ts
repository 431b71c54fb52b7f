import { DELIVERY_STATES } from '@agentdrift/contracts';
import { answerWithin, type Bus, gauge, log } from '@agentdrift/platform';
import { Registry } from 'prom-client';
import type { BacklogReader } from './backlog.reader.js';

/** Within Prometheus's default of 10 s for a scrape. */
const READ_MS = 5000;
/** Bounds the number of series. The worst agents come first. */
const LISTED_AGENTS = 5000;

async function readPostgres(registry: Registry, reader: BacklogReader): Promise<void> {
  const [backlog, deliveries, counts, agents] = await Promise.all([
    reader.backlog(),
    reader.recentDeliveries(),
    reader.agentsByStatus(),
    reader.worstAgents(LISTED_AGENTS),
  ]);
  gauge(registry, 'unjudged_runs', 'Runs that are stored, and wait for the watch').set(backlog.unjudged_runs);
  gauge(registry, 'outbox_events', 'Events that wait to be published').set(backlog.outbox_events);
  gauge(registry, 'dead_letters_kept', 'Dead letters that wait for a person').set(backlog.dead_letters);
  gauge(registry, 'database_bytes', 'Size of the database').set(backlog.database_bytes);
  gauge(registry, 'oldest_undelivered_seconds', 'Age of the oldest pending alert').set(
    backlog.oldest_undelivered_seconds,
  );
  const byState = gauge(registry, 'recent_deliveries', "The last hour's deliveries of alerts", 'state');
  for (const state of DELIVERY_STATES)
    byState.set({ state }, deliveries.find((row) => row.state === state)?.count ?? 0);
  const byStatus = gauge(registry, 'agents', 'Agents by status', 'project', 'status');
  for (const { count, ...labels } of counts) byStatus.set(labels, count);
  const statuses = gauge(registry, 'agent_status', "1 for the agent's status", 'project', 'agent', 'status');
  const scores = gauge(registry, 'agent_score', "The agent's drift score", 'project', 'agent');
  for (const { status, score, ...labels } of agents) {
    statuses.set({ ...labels, status }, 1);
    scores.set(labels, score);
  }
}

async function readKafka(registry: Registry, bus: Bus): Promise<void> {
  const lags = await bus.lags();
  const labelNames = ['service', 'topic'] as const;
  const unread = gauge(registry, 'lag_messages', 'Messages that a service has not read', ...labelNames);
  const aging = gauge(registry, 'lag_aging_messages', 'Unread messages past half their retention', ...labelNames);
  const lost = gauge(registry, 'lag_lost_messages', 'Messages that Kafka deleted unread', ...labelNames);
  for (const lag of lags) {
    const labels = { service: lag.service, topic: lag.topic };
    unread.set(labels, lag.unread);
    aging.set(labels, lag.aging);
    lost.set(labels, lag.lost);
  }
}

/** The state of the whole installation, read for each scrape. What cannot be read is left out, never given as zero. */
export async function installationMetrics(reader: BacklogReader, bus: Bus): Promise<string> {
  const registry = new Registry();
  const readings = [readPostgres(registry, reader), readKafka(registry, bus)];
  const report = (error: Error): void => log.warn({ reason: error.message }, 'some metrics could not be read');
  await Promise.all(readings.map((reading) => answerWithin(READ_MS, reading).catch(report)));
  return registry.metrics();
}
