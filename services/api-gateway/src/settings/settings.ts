import { isDeepStrictEqual } from 'node:util';
import type { Principal } from '@agentdrift/access';
import { AlertSettings } from '@agentdrift/alerting';
import {
  type AgentSettings,
  agentSettingsSchema,
  ALERT_SETTINGS,
  type SettingsPatch,
  settingsOf,
  type SettingsView,
  UNJUDGED,
} from '@agentdrift/contracts';
import { closeEpisode } from '@agentdrift/engine';
import {
  AgentFinder,
  ConfigSection,
  type FoundAgent,
  SaveGate,
  type SettingsSection,
  type AgentLock,
  WatchService,
} from '@agentdrift/monitoring';
import { ReplaySection } from '@agentdrift/replay';
import type { Agent } from '@agentdrift/runs';
import { Injectable } from '@nestjs/common';

const PLAIN_SETTINGS = Object.keys(agentSettingsSchema.shape) as (keyof AgentSettings)[];

function patched(stored: Agent['settings'], patch: SettingsPatch): Agent['settings'] {
  const settings = { ...stored };
  for (const name of PLAIN_SETTINGS) {
    if (patch[name] === null) delete settings[name];
    else if (patch[name] !== undefined) settings[name] = patch[name];
  }
  return settings;
}

const changesBehaviour = (before: AgentSettings, after: AgentSettings): boolean =>
  PLAIN_SETTINGS.some(
    (name) => !(ALERT_SETTINGS as readonly string[]).includes(name) && !isDeepStrictEqual(before[name], after[name]),
  );

@Injectable()
export class Settings {
  private readonly sections: SettingsSection[];

  constructor(
    private readonly finder: AgentFinder,
    private readonly gate: SaveGate,
    private readonly alerts: AlertSettings,
    private readonly keeper: WatchService,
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
      const { agent } = lock;
      const settings = patched(agent.settings, patch);
      const [before, after] = [settingsOf(agent), settingsOf({ settings })];
      let gated = changesBehaviour(before, after);
      for (const section of this.sections) {
        const value = (patch as Record<string, unknown>)[section.name];
        if (value !== undefined && (await section.save(caller, lock, value)) === 'change') gated = true;
      }
      // The gate judges by the thresholds as they were, so a save cannot loosen its own way through.
      if (gated && before.monitor && before.block_saves_on_regression && after.block_saves_on_regression)
        await this.gate.check(lock);
      if (!after.block_saves_on_regression) await this.gate.noteOverride(caller, lock, lock.environments);
      await this.alerts.apply(lock, patch);
      agent.settings = settings;
      if (after.monitor && changesBehaviour(before, after)) agent.look_wanted_at = new Date(lock.now);
      if (before.monitor && !after.monitor) await this.stopWatching(lock);
      return agent;
    });
    return this.read(caller, saved);
  }

  private async stopWatching(lock: AgentLock): Promise<void> {
    for (const environment of lock.environments) {
      await this.keeper.advance(
        lock,
        environment,
        (context) => closeEpisode({ ...context, reason: 'monitoring_off' }),
        { overrule: UNJUDGED },
      );
    }
  }
}
