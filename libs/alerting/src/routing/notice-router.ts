import { type AlertRoute, ALERTS, type Notice, type Silence, reasonToSkip } from '@agentdrift/contracts';
import { log, OutboxRelay, OutboxRepository, type Transaction } from '@agentdrift/platform';
import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { DeliveryWorker } from '../delivery/delivery-worker.js';
import { DeliveryRepository } from '../delivery/delivery.repository.js';
import { TOPIC } from '../incidents/incident.js';
import { IncidentRepository } from '../incidents/incident.repository.js';
import { type Integration, IntegrationRepository } from './integration.repository.js';
import { RouteRepository } from './route.repository.js';
import { SilenceRepository } from './silence.repository.js';

/** One transaction under a project's alerting lock, with the project's alerting configuration. */
export interface AlertContext {
  tx: Transaction;
  projectId: number;
  now: number;
  integrations: Integration[];
  routes: AlertRoute[];
  silences: Silence[];
  hasQueued: boolean;
}

/** Queues notices in the transaction that decides on them, so that each is sent once or not at all. */
@Injectable()
export class NoticeRouter implements OnApplicationBootstrap {
  constructor(
    private readonly incidents: IncidentRepository,
    private readonly integrations: IntegrationRepository,
    private readonly routes: RouteRepository,
    private readonly silences: SilenceRepository,
    private readonly deliveries: DeliveryRepository,
    private readonly outbox: OutboxRepository,
    private readonly relay: OutboxRelay,
    private readonly deliveryWorker: DeliveryWorker,
  ) {}

  onApplicationBootstrap(): void {
    this.relay.start(ALERTS);
  }

  /** Runs `work` under the project's alerting lock, and starts sending what it queued once that is committed. */
  async transaction(projectId: number, work: (context: AlertContext) => Promise<void>): Promise<void> {
    const hasQueued = await this.incidents.withLock(projectId, async (tx) => {
      const now = Date.now();
      const context = {
        tx,
        projectId,
        now,
        integrations: await this.integrations.list(projectId, tx),
        routes: await this.routes.list(projectId, tx),
        silences: await this.silences.inForce(projectId, now, tx),
        hasQueued: false,
      };
      await work(context);
      return context.hasQueued;
    });
    if (!hasQueued) return;
    this.deliveryWorker.wake();
    this.relay.wake(ALERTS);
  }

  /** Under a silence the notice is only logged. A recipient that has been deleted or disabled is left out. */
  async queue(
    context: AlertContext,
    agentId: number | null,
    recipient: number,
    notice: Notice,
    silence?: Silence,
  ): Promise<void> {
    const { tx, projectId } = context;
    context.hasQueued = true;
    if (recipient === TOPIC) {
      if (!silence) await this.outbox.add(tx, ALERTS, projectId, notice);
      return;
    }
    const integration = context.integrations.find(({ id, disabled }) => id === recipient && !disabled);
    if (!integration) return;
    const skipped = silence ? `Silenced until ${silence.ends_at}.` : reasonToSkip(integration.type, notice);
    await this.deliveries.add(tx, { projectId, agentId, integration, notice, skipped });
  }

  /** Logs a notice that no integration gets. That is worth a warning only if the project has integrations. */
  async logUnrouted({ tx, projectId, integrations }: AlertContext, agentId: number, notice: Notice): Promise<void> {
    const skipped = integrations.some(({ disabled }) => !disabled)
      ? 'No route matches it, so nobody was told.'
      : 'The project has no working integration, so nobody was told.';
    const level = integrations.length > 0 ? 'warn' : 'debug';
    log[level]({ project: notice.project, agent: notice.agent, type: notice.type }, skipped);
    await this.deliveries.add(tx, { projectId, agentId, integration: null, notice, skipped });
  }
}
