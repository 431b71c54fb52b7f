import { hash } from 'node:crypto';
import type { AgentSettings } from '@agentdrift/contracts';

/** Decided by the run's id alone, so that a retry, and every replica, agrees. */
export function isJudged(runId: string, { monitor, sample_rate }: AgentSettings): boolean {
  return monitor && (sample_rate === 1 || hash('sha256', runId, 'buffer').readUInt32BE() / 2 ** 32 < sample_rate);
}
