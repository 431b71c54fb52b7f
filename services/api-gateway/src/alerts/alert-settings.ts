import { ALERT_SETTINGS, type SettingsPatch } from '@agentdrift/contracts';
import type { Sitting } from '@agentdrift/runtime';
import { IncidentRepository, IntegrationRepository } from '@agentdrift/store';
import { Injectable } from '@nestjs/common';
import { refuseUnknown } from './known-integrations.js';

@Injectable()
export class AlertSettings {
  constructor(
    private readonly incidents: IncidentRepository,
    private readonly integrations: IntegrationRepository,
  ) {}

  /** Checks the alert settings in a save, and makes them apply to the agent's open incidents. */
  async admit({ tx, agent }: Sitting, patch: SettingsPatch): Promise<void> {
    if (ALERT_SETTINGS.every((name) => patch[name] === undefined)) return;
    await this.incidents.lock(tx, agent.project_id);
    const integrations = await this.integrations.list(agent.project_id, tx);
    refuseUnknown('alert_integrations', patch.alert_integrations ?? [], integrations);
    await this.incidents.reviewSoon(tx, agent.project_id, agent.id);
  }
}
