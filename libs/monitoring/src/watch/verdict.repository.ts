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

  async find(tx: Transaction, agentId: number, sequence: number): Promise<Verdict | undefined> {
    const sql = 'SELECT verdict FROM verdicts WHERE agent_id = $1 AND sequence = $2';
    return (await tx.query<{ verdict: Verdict }[]>(sql, [agentId, sequence]))[0]?.verdict;
  }

  /** Oldest first. */
  async listAfter(tx: Transaction, agentId: number, sequence: number): Promise<Verdict[]> {
    const sql = 'SELECT verdict FROM verdicts WHERE agent_id = $1 AND sequence > $2 ORDER BY sequence';
    return (await tx.query<{ verdict: Verdict }[]>(sql, [agentId, sequence])).map(({ verdict }) => verdict);
  }

  /** For each project, when the oldest verdict after its agents' cursors was stored, in Unix milliseconds. */
  async oldestAfter(cursors: readonly { agent_id: number; sequence: number }[]): Promise<Map<number, number>> {
    const rows = await this.database.query<{ project_id: number; at: Date }[]>(
      `SELECT project_id, min(next.created_at) AS at
       FROM json_to_recordset($1) AS cursors (agent_id integer, sequence integer) JOIN agents ON id = agent_id, LATERAL (
         SELECT created_at FROM verdicts WHERE agent_id = cursors.agent_id AND sequence > cursors.sequence
         ORDER BY sequence LIMIT 1) AS next
       GROUP BY project_id`,
      [JSON.stringify(cursors)],
    );
    return new Map(rows.map(({ project_id, at }) => [project_id, at.getTime()]));
  }
}
