import type { Principal, Sitting } from '@agentdrift/runtime';
import type { Agent } from '@agentdrift/store';

/** What a save does to a setting. The save gate refuses only a `change`. */
export type Effect = 'none' | 'exempt' | 'change';

/** A setting that is stored apart from the agent's plain ones, because it holds text or secrets. */
export interface SettingsSection {
  readonly name: string;
  /** Undefined leaves it out of the answer. */
  read(caller: Principal, agent: Agent): Promise<unknown>;
  save(caller: Principal, sitting: Sitting, value: unknown): Promise<Effect>;
}
