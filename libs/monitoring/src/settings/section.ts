import type { Principal } from '@agentdrift/access';
import type { Agent } from '@agentdrift/runs';
import type { AgentLock } from '../watch/agent-lock.js';

/** What a save does to a setting. The save gate refuses only a `change`. */
export type Effect = 'none' | 'exempt' | 'change';

/** A setting that is stored apart from the agent's plain ones, because it holds text or secrets. */
export interface SettingsSection {
  readonly name: string;
  /** Undefined leaves it out of the answer. */
  read(caller: Principal, agent: Agent): Promise<unknown>;
  save(caller: Principal, lock: AgentLock, value: unknown): Promise<Effect>;
}
