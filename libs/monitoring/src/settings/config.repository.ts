import { type Binding, bindingOf, Database, Keyring, type Transaction } from '@agentdrift/platform';
import type { Agent } from '@agentdrift/runs';
import { Injectable } from '@nestjs/common';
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
    const rows = await tx.query<(Omit<SavedConfig, 'config'> & { body: Buffer })[]>(
      'SELECT revision, saved_at, saved_by, body FROM agent_configs WHERE agent_id = $1 ORDER BY revision DESC LIMIT $2',
      [agent.id, limit],
    );
    return Promise.all(
      rows.map(async ({ body, ...saved }) => ({
        ...saved,
        config: JSON.parse((await this.keyring.open(binding(agent), body)).toString()) as unknown,
      })),
    );
  }

  /** The caller holds the agent's lock. */
  async save(tx: Transaction, agent: Owner, config: unknown, actor: string): Promise<void> {
    await tx.query(
      `WITH next AS (SELECT coalesce(max(revision), 0) + 1 AS revision FROM agent_configs WHERE agent_id = $1),
       expired AS (DELETE FROM agent_configs USING next WHERE agent_id = $1 AND agent_configs.revision <= next.revision - ${CONFIGS_KEPT})
       INSERT INTO agent_configs (agent_id, revision, project_id, saved_by, body) SELECT $1, revision, $2, $3, $4 FROM next`,
      [agent.id, agent.project_id, actor, await this.keyring.seal(binding(agent), JSON.stringify(config))],
    );
  }
}
