import { isDeepStrictEqual } from 'node:util';
import type { Principal } from '@agentdrift/access';
import {
  type AgentSettings,
  agentSettingsSchema,
  ALERT_SETTINGS,
  type SettingsPatch,
  settingsOf,
} from '@agentdrift/contracts';
import type { Agent, AgentEnvironment } from '@agentdrift/runs';
import { Injectable } from '@nestjs/common';
import type { AgentLock } from '../watch/agent-lock.js';
import { stopWatching } from '../watch/decisions.js';
import { WatchService } from '../watch/watch.service.js';
import { SaveGate } from './save-gate.js';
import type { SettingsSection } from './section.js';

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
export class SettingsService {
  constructor(
    private readonly gate: SaveGate,
    private readonly watches: WatchService,
  ) {}

  /** Saves the plain settings and the sections that the patch names, if the save gate allows. Gives the changed agent. */
  async save(
    caller: Principal,
    lock: AgentLock,
    patch: SettingsPatch,
    sections: readonly SettingsSection[],
  ): Promise<Agent> {
    const settings = patched(lock.agent.settings, patch);
    const [before, after] = [settingsOf(lock.agent), settingsOf({ settings })];
    let gated = changesBehaviour(before, after);
    for (const section of sections) {
      const value = (patch as Record<string, unknown>)[section.name];
      if (value !== undefined && (await section.save(caller, lock, value)) === 'change') gated = true;
    }
    // The gate judges by the thresholds as they were, so a save cannot loosen its own way through.
    if (gated && before.monitor && before.block_saves_on_regression && after.block_saves_on_regression)
      await this.gate.check(lock);
    if (!after.block_saves_on_regression) await this.gate.noteOverride(caller, lock, lock.environments);

    const agent = { ...lock.agent, settings };
    const stopped = before.monitor && !after.monitor ? await this.stopWatches({ ...lock, agent }) : [];
    const needsLook = after.monitor && changesBehaviour(before, after);
    await this.watches.saveAgent(lock, stopped, { settings, ...(needsLook && { look_wanted_at: new Date(lock.now) }) });
    return agent;
  }

  private async stopWatches(lock: AgentLock): Promise<AgentEnvironment[]> {
    const stopped = [];
    for (const environment of lock.environments) {
      const watch = await this.watches.load(lock, environment);
      stopped.push((await this.watches.save(lock, watch, stopWatching(watch))).environment);
    }
    return stopped;
  }
}
