import type { Transaction } from '@agentdrift/platform';
import type { AgentEnvironment, LockedAgent } from '@agentdrift/runs';

/** One transaction under one agent's lock. Changes made to `agent` and `environments` are written at its end. */
export interface AgentLock {
  tx: Transaction;
  agent: LockedAgent;
  environments: AgentEnvironment[];
  /** Unix milliseconds. */
  now: number;
  /** Set for a look that is behind the door: the agent's runs are known only up to this time. */
  knownTo?: number;
}
