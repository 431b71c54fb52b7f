import type { Binding } from './keyring.js';

/** A column whose values `Keyring` has sealed. */
export interface SealedColumn {
  table: string;
  column: string;
  /** The columns of the table's primary key. */
  key: readonly string[];
  /** An SQL expression for the id of the project that a row's value is bound to. */
  project: string;
  purpose: string;
}

const sealed = (
  table: string,
  column: string,
  purpose: string,
  key = ['id'],
  project = 'project_id',
): SealedColumn => ({
  table,
  column,
  key,
  project,
  purpose,
});

const REPLAY_PURPOSE = 'replay';

/** Everything that a rotation of keys has to encrypt again. */
export const SEALED = {
  blocks: sealed('trace_blocks', 'body', 'block'),
  configs: sealed('agent_configs', 'body', 'config', ['agent_id', 'revision']),
  deadLetters: sealed('dead_letters', 'body', 'dead letter', ['id'], 'coalesce(project_id, 0)'),
  hashKeys: sealed('project_privacy', 'hash_key', 'hash key', ['project_id']),
  integrations: sealed('integrations', 'body', 'integration'),
  replaySettings: sealed('replay_settings', 'body', REPLAY_PURPOSE, ['agent_id']),
  // Sessions go first, because a new replay copies them as they are.
  replaySessions: sealed('replay_sessions', 'body', REPLAY_PURPOSE),
  replayResults: sealed('replay_results', 'body', REPLAY_PURPOSE),
  tombstones: sealed('erasures', 'tombstone', 'tombstone'),
};

/** The other `bytea` columns, which hold no text and no secret. */
export const UNSEALED_COLUMNS = ['watches.state', 'erased_traces.digest'];

export const bindingOf = ({ purpose }: SealedColumn, projectId: number): Binding => ({ projectId, purpose });
