import { randomUUID } from 'node:crypto';
import { ALERTS, END_WORDING, type EndReason, isoTime, type Notice, reasonToSkip } from '@agentdrift/contracts';
import { Config, OutboxRepository, type Transaction } from '@agentdrift/platform';
import { Injectable } from '@nestjs/common';
import { DeliveryRepository } from '../delivery/delivery.repository.js';
import { type Integration, IntegrationRepository } from '../routing/integration.repository.js';
import { type Incident, IncidentRepository, severityOfIncident, type Told, TOPIC } from './incident.repository.js';

/**
 * Ends incidents for recipients who would otherwise never hear of them again, since the alerter ends only what it still
 * has. The notices are queued in the transaction that removes the agent or the integration.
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
    for (const incident of await this.incidents.toldTo(tx, projectId, integration.id)) {
      const told = incident.told.find(({ recipient }) => recipient === integration.id)!;
      const notice = this.closingNotice(incident, told, 'integration_removed');
      if (!reasonToSkip(integration.type, notice))
        await this.deliveries.add(tx, { projectId, agentId: incident.agent_id, integration, notice });
    }
  }

  /** For an agent that the transaction goes on to delete. */
  async closeOfAgent(tx: Transaction, projectId: number, agentId: number): Promise<void> {
    await this.incidents.lockWithAgent(tx, projectId, agentId);
    const integrations = await this.integrations.list(projectId, tx);
    for (const incident of await this.incidents.ofAgent(tx, agentId)) {
      for (const told of incident.told) {
        const notice = this.closingNotice(incident, told, 'erased');
        const integration = integrations.find(({ id, disabled }) => id === told.recipient && !disabled);
        if (told.recipient === TOPIC) await this.outbox.add(tx, ALERTS, projectId, notice);
        else if (integration && !reasonToSkip(integration.type, notice))
          await this.deliveries.add(tx, { projectId, agentId, integration, notice });
      }
    }
    await this.deliveries.keepEnds(tx, agentId);
    // Other incidents may have been grouped under this agent's pages.
    await this.incidents.reviewSoon(tx, projectId);
  }

  /** It names the incident, and holds nothing that was measured. */
  private closingNotice(incident: Incident, { paged }: Told, reason: EndReason): Notice {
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
