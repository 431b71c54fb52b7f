import { ALERT_SETTINGS, type SettingsPatch } from '@agentdrift/contracts';
import type { AgentLock } from '@agentdrift/monitoring';
import { Injectable } from '@nestjs/common';
import { IncidentRepository } from '../incidents/incident.repository.js';
import { IntegrationRepository } from './integration.repository.js';
import { refuseUnknown } from './known-integrations.js';

@Injectable()
export class AlertSettings {
  constructor(
    private readonly incidents: IncidentRepository,
    private readonly integrations: IntegrationRepository,
  ) {}

  /** Checks the alert settings in a save, and makes them apply to the agent's open incidents. */
  async apply({ tx, agent }: AgentLock, patch: SettingsPatch): Promise<void> {
    if (ALERT_SETTINGS.every((name) => patch[name] === undefined)) return;
    await this.incidents.lock(tx, agent.project_id);
    const integrations = await this.integrations.list(agent.project_id, tx);
    refuseUnknown('alert_integrations', patch.alert_integrations ?? [], integrations);
    await this.incidents.reviewSoon(tx, agent.project_id, agent.id);
  }
}
