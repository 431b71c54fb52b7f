import type { Transaction } from '@agentdrift/platform';
import type { AgentEnvironment, LockedAgent } from '@agentdrift/runs';

/** A transaction that holds one agent's lock, with the agent's rows as they were when the lock was taken. */
export interface AgentLock {
  readonly tx: Transaction;
  readonly agent: Readonly<LockedAgent>;
  readonly environments: readonly AgentEnvironment[];
  /** Unix milliseconds. */
  readonly now: number;
  /** Set while a look works through a backlog: it has seen only the runs that ingest received before this time. */
  readonly knownTo?: number;
}
