import { type Binding, bindingOf, Database, Keyring, type Transaction } from '@agentdrift/platform';
import type { Agent } from '@agentdrift/runs';
import { Injectable } from '@nestjs/common';
import { LessThanOrEqual } from 'typeorm';
import { AgentConfig } from './config.entity.js';
import { SEALED } from '../privacy/sealed-columns.js';

export const CONFIGS_KEPT = 50;

type Owner = Pick<Agent, 'id' | 'project_id'>;

export interface SavedConfig {
  revision: number;
  saved_at: Date;
  saved_by: string;
  config: unknown;
}

const binding = (agent: Owner): Binding => bindingOf(SEALED.configs, agent.project_id);

/** The history of each agent's `config`. It holds prompts, so it is sealed. */
@Injectable()
export class ConfigRepository {
  constructor(
    private readonly database: Database,
    private readonly keyring: Keyring,
  ) {}

  /** Newest first. */
  async history(agent: Owner, limit: number, tx: Transaction = this.database.manager): Promise<SavedConfig[]> {
    const rows = await tx.find(AgentConfig, {
      where: { agent_id: agent.id },
      order: { revision: 'DESC' },
      take: limit,
    });
    return Promise.all(
      rows.map(async ({ revision, saved_at, saved_by, body }) => ({
        revision,
        saved_at,
        saved_by,
        config: JSON.parse((await this.keyring.open(binding(agent), body)).toString()) as unknown,
      })),
    );
  }

  /** The caller holds the agent's lock. */
  async save(tx: Transaction, agent: Owner, config: unknown, actor: string): Promise<void> {
    const { id: agent_id, project_id } = agent;
    const revision = ((await tx.maximum(AgentConfig, 'revision', { agent_id })) ?? 0) + 1;
    const body = await this.keyring.seal(binding(agent), JSON.stringify(config));
    await tx.delete(AgentConfig, { agent_id, revision: LessThanOrEqual(revision - CONFIGS_KEPT) });
    await tx.insert(AgentConfig, { agent_id, revision, project_id, saved_by: actor, body });
  }
}
