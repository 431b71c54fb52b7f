import type { Keyring } from '@agentdrift/platform';
import type { Agent } from '@agentdrift/runs';

export type ReplayAgent = Pick<Agent, 'id' | 'project_id'>;

/** One purpose serves settings, sessions and results, so that a session is copied into a replay as it is. */
export const REPLAY_PURPOSE = 'replay';

export const sealJson = (keyring: Keyring, projectId: number, value: unknown): Promise<Buffer> =>
  keyring.seal({ projectId, purpose: REPLAY_PURPOSE }, JSON.stringify(value));

export const openJson = async <Value>(keyring: Keyring, projectId: number, body: Buffer): Promise<Value> =>
  JSON.parse((await keyring.open({ projectId, purpose: REPLAY_PURPOSE }, body)).toString()) as Value;
