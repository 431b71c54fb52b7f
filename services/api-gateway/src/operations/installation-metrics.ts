import { DeliveryStats } from '@agentdrift/alerting';
import { DELIVERY_STATES } from '@agentdrift/contracts';
import { DeadLetterRepository } from '@agentdrift/intake';
import { answerWithin, Bus, Database, gauge, log, OutboxRepository } from '@agentdrift/platform';
import { AgentRepository, ArrivalRepository } from '@agentdrift/runs';
import { Injectable } from '@nestjs/common';
import { Registry } from 'prom-client';

/** Within Prometheus's default of 10 s for a scrape. */
const READ_MS = 5000;
/** Bounds the number of series. The worst agents come first. */
const LISTED_AGENTS = 5000;

/** The state of the whole installation, over all projects, gathered from the features for each scrape. */
@Injectable()
export class InstallationMetrics {
  constructor(
    private readonly database: Database,
    private readonly bus: Bus,
    private readonly outbox: OutboxRepository,
    private readonly arrivals: ArrivalRepository,
    private readonly agents: AgentRepository,
    private readonly deadLetters: DeadLetterRepository,
    private readonly deliveries: DeliveryStats,
  ) {}

  /** In Prometheus's text format. What cannot be read is left out, never given as zero. */
  async read(): Promise<string> {
    const registry = new Registry();
    const readings = [
      this.readQueues(registry),
      this.readDeliveries(registry),
      this.readAgents(registry),
      this.readDatabaseSize(registry),
      this.readKafka(registry),
    ];
    const report = (error: Error): void => log.warn({ reason: error.message }, 'some metrics could not be read');
    await Promise.all(readings.map((reading) => answerWithin(READ_MS, reading).catch(report)));
    return registry.metrics();
  }

  // Each of these reads before it creates its gauges, because a gauge that was never set shows as zero.

  private async readQueues(registry: Registry): Promise<void> {
    const runs = await this.arrivals.countRuns();
    const events = await this.outbox.count();
    const letters = await this.deadLetters.count();
    gauge(registry, 'unjudged_runs', 'Runs that are stored, and wait for the watch').set(runs);
    gauge(registry, 'outbox_events', 'Events that wait to be published').set(events);
    gauge(registry, 'dead_letters_kept', 'Dead letters that wait for a person').set(letters);
  }

  private async readDeliveries(registry: Registry): Promise<void> {
    const oldestSeconds = await this.deliveries.oldestPendingSeconds();
    const counts = await this.deliveries.lastHourByState();
    gauge(registry, 'oldest_undelivered_seconds', 'Age of the oldest pending alert').set(oldestSeconds);
    const byState = gauge(registry, 'recent_deliveries', "The last hour's deliveries of alerts", 'state');
    for (const state of DELIVERY_STATES) byState.set({ state }, counts.find((row) => row.state === state)?.count ?? 0);
  }

  private async readAgents(registry: Registry): Promise<void> {
    const counts = await this.agents.countByProjectAndStatus();
    const agents = await this.agents.worstOfAllProjects(LISTED_AGENTS);
    const byStatus = gauge(registry, 'agents', 'Agents by status', 'project', 'status');
    for (const { count, ...labels } of counts) byStatus.set(labels, count);
    const statuses = gauge(registry, 'agent_status', "1 for the agent's status", 'project', 'agent', 'status');
    const scores = gauge(registry, 'agent_score', "The agent's drift score", 'project', 'agent');
    for (const { status, score, ...labels } of agents) {
      statuses.set({ ...labels, status }, 1);
      scores.set(labels, score);
    }
  }

  private async readDatabaseSize(registry: Registry): Promise<void> {
    const sql = 'SELECT pg_database_size(current_database()) AS bytes';
    const [{ bytes }] = await this.database.query<[{ bytes: number }]>(sql);
    gauge(registry, 'database_bytes', 'Size of the database').set(bytes);
  }

  private async readKafka(registry: Registry): Promise<void> {
    const lags = await this.bus.lags();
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
}
