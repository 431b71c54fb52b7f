import type { Principal } from '@agentdrift/access';
import { AlertSettings } from '@agentdrift/alerting';
import { type SettingsPatch, settingsOf, type SettingsView } from '@agentdrift/contracts';
import {
  AgentFinder,
  ConfigSection,
  type FoundAgent,
  type SettingsSection,
  SettingsService,
} from '@agentdrift/monitoring';
import { ReplaySection } from '@agentdrift/replay';
import type { Agent } from '@agentdrift/runs';
import { Injectable } from '@nestjs/common';

/** Puts an agent's settings together from the parts that monitoring, replay and alerting own. */
@Injectable()
export class Settings {
  private readonly sections: SettingsSection[];

  constructor(
    private readonly finder: AgentFinder,
    private readonly monitoring: SettingsService,
    private readonly alerts: AlertSettings,
    config: ConfigSection,
    replay: ReplaySection,
  ) {
    this.sections = [config, replay];
  }

  async read(caller: Principal, agent: Agent): Promise<SettingsView> {
    const view: SettingsView & Record<string, unknown> = settingsOf(agent);
    for (const section of this.sections) view[section.name] = await section.read(caller, agent);
    return view;
  }

  async save(caller: Principal, found: FoundAgent, patch: SettingsPatch): Promise<SettingsView> {
    const saved = await this.finder.change(found, async (lock) => {
      const agent = await this.monitoring.save(caller, lock, patch, this.sections);
      await this.alerts.apply(lock, patch);
      return agent;
    });
    return this.read(caller, saved);
  }
}
