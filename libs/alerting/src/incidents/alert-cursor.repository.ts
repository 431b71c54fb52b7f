import type { Verdict } from '@agentdrift/contracts';
import { Database, type Transaction } from '@agentdrift/platform';
import type { Agent } from '@agentdrift/runs';
import { Injectable } from '@nestjs/common';
import { AlertCursor } from './alert-cursor.entity.js';

/** Cursors make the alerter handle each verdict once, however often the topic delivers it. */
@Injectable()
export class AlertCursorRepository {
  constructor(private readonly database: Database) {}

  /**
   * Moves the agent's cursor to the verdict, and returns the agent. Returns undefined for a verdict that was handled
   * before, or whose agent has been deleted, even if another has taken its name.
   */
  async advance(tx: Transaction, projectId: number, { agent, sequence }: Verdict): Promise<Agent | undefined> {
    const [found] = await tx.query<Agent[]>(
      `WITH moved AS (
         INSERT INTO alert_cursors (agent_id, project_id, sequence)
         SELECT id, project_id, $3 FROM agents WHERE project_id = $1 AND name = $2 AND verdict_sequence >= $3
         ON CONFLICT (agent_id) DO UPDATE SET sequence = $3 WHERE alert_cursors.sequence < $3 RETURNING agent_id)
       SELECT agents.* FROM agents JOIN moved ON id = agent_id`,
      [projectId, agent, sequence],
    );
    return found;
  }

  find(tx: Transaction, agentId: number): Promise<AlertCursor | null> {
    return tx.findOneBy(AlertCursor, { agent_id: agentId });
  }

  /** The cursors of the agents that have unhandled verdicts, in one project or in all. */
  behind(projectId?: number): Promise<Pick<AlertCursor, 'agent_id' | 'sequence'>[]> {
    return this.database.query(
      `SELECT id AS agent_id, coalesce(sequence, 0) AS sequence FROM agents LEFT JOIN alert_cursors ON agent_id = id
       WHERE verdict_sequence > coalesce(sequence, 0) AND ($1::integer IS NULL OR agents.project_id = $1)`,
      [projectId],
    );
  }
}
