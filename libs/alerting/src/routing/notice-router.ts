import { type AlertRoute, ALERTS, type Notice, type Silence, reasonToSkip } from '@agentdrift/contracts';
import { log, OutboxRelay, OutboxRepository, type Transaction } from '@agentdrift/platform';
import { Injectable } from '@nestjs/common';
import { DeliveryWorker } from '../delivery/delivery-worker.js';
import { DeliveryRepository } from '../delivery/delivery.repository.js';
import { IncidentRepository, TOPIC } from '../incidents/incident.repository.js';
import { type Integration, IntegrationRepository } from './integration.repository.js';
import { RouteRepository } from './route.repository.js';
import { SilenceRepository } from './silence.repository.js';

/** One transaction under a project's alerting lock, with the project's set-up. */
export interface Round {
  tx: Transaction;
  projectId: number;
  now: number;
  integrations: Integration[];
  routes: AlertRoute[];
  silences: Silence[];
  posted: boolean;
}

/** Queues notices in the transaction that decides on them, so that each is sent once or not at all. */
@Injectable()
export class NoticeRouter {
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

  async round(projectId: number, work: (round: Round) => Promise<void>): Promise<void> {
    const posted = await this.incidents.withLock(projectId, async (tx) => {
      const now = Date.now();
      const round = {
        tx,
        projectId,
        now,
        integrations: await this.integrations.list(projectId, tx),
        routes: await this.routes.list(projectId, tx),
        silences: await this.silences.inForce(projectId, now, tx),
        posted: false,
      };
      await work(round);
      return round.posted;
    });
    if (!posted) return;
    this.deliveryWorker.wake();
    this.relay.wake(ALERTS);
  }

  /** Under a silence the notice is only logged. A recipient that has been deleted or disabled is left out. */
  async post(
    round: Round,
    agentId: number | null,
    recipient: number,
    notice: Notice,
    silence?: Silence,
  ): Promise<void> {
    const { tx, projectId } = round;
    round.posted = true;
    if (recipient === TOPIC) {
      if (!silence) await this.outbox.add(tx, ALERTS, projectId, notice);
      return;
    }
    const integration = round.integrations.find(({ id, disabled }) => id === recipient && !disabled);
    if (!integration) return;
    const skipped = silence ? `Silenced until ${silence.ends_at}.` : reasonToSkip(integration.type, notice);
    await this.deliveries.add(tx, { projectId, agentId, integration, notice, skipped });
  }

  /** Leaves a trace of a notice that no integration gets. A project that has none has not set out to be alerted. */
  async logUnrouted({ tx, projectId, integrations }: Round, agentId: number, notice: Notice): Promise<void> {
    const skipped = integrations.some(({ disabled }) => !disabled)
      ? 'No route matches it, so nobody was told.'
      : 'The project has no working integration, so nobody was told.';
    const level = integrations.length > 0 ? 'warn' : 'debug';
    log[level]({ project: notice.project, agent: notice.agent, type: notice.type }, skipped);
    await this.deliveries.add(tx, { projectId, agentId, integration: null, notice, skipped });
  }
}
