import { type Verdict, VERDICTS } from '@agentdrift/contracts';
import { Database, OutboxRepository, type Transaction } from '@agentdrift/platform';
import type { Agent } from '@agentdrift/runs';
import { Injectable } from '@nestjs/common';

const KEPT_PER_AGENT = 1000;

@Injectable()
export class VerdictRepository {
  constructor(
    private readonly database: Database,
    private readonly outbox: OutboxRepository,
  ) {}

  /** Stores the verdict and queues it for `drift.verdicts`. The caller holds the agent's lock. */
  async announce(tx: Transaction, agent: Pick<Agent, 'id' | 'project_id'>, verdict: Verdict): Promise<void> {
    await tx.query(
      `WITH expired AS (DELETE FROM verdicts WHERE agent_id = $1 AND sequence <= $2 - ${KEPT_PER_AGENT})
       INSERT INTO verdicts (agent_id, sequence, verdict) VALUES ($1, $2, $3)`,
      [agent.id, verdict.sequence, JSON.stringify(verdict)],
    );
    await this.outbox.add(tx, VERDICTS, agent.project_id, verdict);
  }

  /** Newest first. */
  async list(agentId: number, limit: number): Promise<Verdict[]> {
    const sql = 'SELECT verdict FROM verdicts WHERE agent_id = $1 ORDER BY sequence DESC LIMIT $2';
    return (await this.database.query<{ verdict: Verdict }[]>(sql, [agentId, limit])).map(({ verdict }) => verdict);
  }
}
