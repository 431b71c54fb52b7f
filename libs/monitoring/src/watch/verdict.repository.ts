import { type Verdict, VERDICTS } from '@agentdrift/contracts';
import { Database, OutboxRepository, type Transaction } from '@agentdrift/platform';
import type { Agent } from '@agentdrift/runs';
import { Injectable } from '@nestjs/common';
import { LessThanOrEqual, MoreThan } from 'typeorm';
import { VerdictRow } from './verdict.entity.js';

const KEPT_PER_AGENT = 1000;

@Injectable()
export class VerdictRepository {
  constructor(
    private readonly database: Database,
    private readonly outbox: OutboxRepository,
  ) {}

  /** Stores the verdict and queues it for `drift.verdicts`. The caller holds the agent's lock. */
  async announce(tx: Transaction, agent: Pick<Agent, 'id' | 'project_id'>, verdict: Verdict): Promise<void> {
    const { sequence } = verdict;
    await tx.delete(VerdictRow, { agent_id: agent.id, sequence: LessThanOrEqual(sequence - KEPT_PER_AGENT) });
    await tx.insert(VerdictRow, { agent_id: agent.id, sequence, verdict });
    await this.outbox.add(tx, VERDICTS, agent.project_id, verdict);
  }

  /** Newest first. */
  async list(agentId: number, limit: number): Promise<Verdict[]> {
    const rows = await this.database.manager.find(VerdictRow, {
      where: { agent_id: agentId },
      order: { sequence: 'DESC' },
      take: limit,
    });
    return rows.map(({ verdict }) => verdict);
  }

  async find(tx: Transaction, agentId: number, sequence: number): Promise<Verdict | undefined> {
    return (await tx.findOneBy(VerdictRow, { agent_id: agentId, sequence }))?.verdict;
  }

  /** Oldest first. */
  async listAfter(tx: Transaction, agentId: number, sequence: number): Promise<Verdict[]> {
    const rows = await tx.find(VerdictRow, {
      where: { agent_id: agentId, sequence: MoreThan(sequence) },
      order: { sequence: 'ASC' },
    });
    return rows.map(({ verdict }) => verdict);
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
