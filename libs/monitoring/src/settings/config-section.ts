import { isDeepStrictEqual } from 'node:util';
import { may, type Principal } from '@agentdrift/access';
import { type ConfigHistory, grants } from '@agentdrift/contracts';
import type { Agent } from '@agentdrift/runs';
import { Injectable } from '@nestjs/common';
import type { AgentLock } from '../watch/agent-lock.js';
import { ConfigRepository, CONFIGS_KEPT } from './config.repository.js';
import type { Effect, SettingsSection } from './section.js';

@Injectable()
export class ConfigSection implements SettingsSection {
  readonly name = 'config';

  constructor(private readonly configs: ConfigRepository) {}

  async read(caller: Principal, agent: Agent): Promise<unknown> {
    const config = (await this.configs.history(agent, 1))[0]?.config ?? null;
    // `may` records a read of text in the audit log, and with no config there is none.
    const allowed = config === null ? grants(caller.role, 'text:read') : may(caller, 'text:read');
    return allowed ? config : undefined;
  }

  async history(agent: Agent): Promise<ConfigHistory> {
    const history = await this.configs.history(agent, CONFIGS_KEPT);
    return { configs: history.map((saved) => ({ ...saved, saved_at: saved.saved_at.toISOString() })) };
  }

  /** Going back to an earlier config is how a regression is mended, so it is exempt from the gate. */
  async save({ actor }: Principal, { tx, agent }: AgentLock, config: unknown): Promise<Effect> {
    const history = await this.configs.history(agent, CONFIGS_KEPT, tx);
    if (isDeepStrictEqual(history[0]?.config ?? null, config)) return 'none';
    await this.configs.save(tx, agent, config, actor);
    return history.some((saved) => isDeepStrictEqual(saved.config, config)) ? 'exempt' : 'change';
  }
}
