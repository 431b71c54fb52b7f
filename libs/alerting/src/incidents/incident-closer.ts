import { randomUUID } from 'node:crypto';
import { ALERTS, END_WORDING, type EndReason, isoTime, type Notice, reasonToSkip } from '@agentdrift/contracts';
import { Config, OutboxRepository, type Transaction } from '@agentdrift/platform';
import { Injectable } from '@nestjs/common';
import { DeliveryRepository } from '../delivery/delivery.repository.js';
import { type Integration, IntegrationRepository } from '../routing/integration.repository.js';
import { type Incident, type RecipientState, severityOfIncident, TOPIC } from './incident.js';
import { IncidentRepository } from './incident.repository.js';

/**
 * Sends closing notices when an agent or an integration is removed, in the transaction that removes it. Afterwards the
 * alerter would have nothing to end, and the alert would stay open at the recipient for ever.
 */
@Injectable()
export class IncidentCloser {
  constructor(
    private readonly config: Config,
    private readonly incidents: IncidentRepository,
    private readonly integrations: IntegrationRepository,
    private readonly deliveries: DeliveryRepository,
    private readonly outbox: OutboxRepository,
  ) {}

  /** The caller holds the project's alerting lock. */
  async closeAtIntegration(tx: Transaction, projectId: number, integration: Integration): Promise<void> {
    for (const incident of await this.incidents.sentTo(tx, projectId, integration.id)) {
      const state = incident.told.find(({ recipient }) => recipient === integration.id)!;
      const notice = this.closingNotice(incident, state, 'integration_removed');
      if (!reasonToSkip(integration.type, notice))
        await this.deliveries.add(tx, { projectId, agentId: incident.agent_id, integration, notice });
    }
  }

  /** For an agent that the transaction goes on to delete. */
  async closeOfAgent(tx: Transaction, projectId: number, agentId: number): Promise<void> {
    await this.incidents.lockWithAgent(tx, projectId, agentId);
    const integrations = await this.integrations.list(projectId, tx);
    for (const incident of await this.incidents.ofAgent(tx, agentId)) {
      for (const state of incident.told) {
        const notice = this.closingNotice(incident, state, 'erased');
        const integration = integrations.find(({ id, disabled }) => id === state.recipient && !disabled);
        if (state.recipient === TOPIC) await this.outbox.add(tx, ALERTS, projectId, notice);
        else if (integration && !reasonToSkip(integration.type, notice))
          await this.deliveries.add(tx, { projectId, agentId, integration, notice });
      }
    }
    await this.deliveries.keepEnds(tx, agentId);
    // Other incidents may have been grouped under this agent's pages.
    await this.incidents.reviewSoon(tx, projectId);
  }

  /** It holds no measurements, because it may outlive the erasure of the agent. */
  private closingNotice(incident: Incident, { paged }: RecipientState, reason: EndReason): Notice {
    const { project, agent, environment } = incident.verdict;
    const { headline, summary } = END_WORDING[reason];
    return {
      id: randomUUID(),
      type: incident.kind === 'drift' ? 'drift.resolved' : 'data.resolved',
      at: isoTime(Date.now()),
      project,
      agent,
      environment,
      title: `${headline}: ${agent} (${environment})`,
      summary,
      link: `${this.config.publicUrl}/?project=${encodeURIComponent(project)}`,
      severity: severityOfIncident(incident),
      page: false,
      incident: { id: incident.id, opened_at: incident.opened_at, paged },
      reason,
    };
  }
}
