import { Database, deleteBatch, type Drain, textArray, type Transaction } from '@agentdrift/platform';
import { type DataOwner, OwnsData } from '@agentdrift/privacy';
import { RunExpiry } from '@agentdrift/runs';
import { Injectable } from '@nestjs/common';
import { SEALED } from './sealed-columns.js';

const RUNS_CHECKED_AT_ONCE = 500;

@Injectable()
@OwnsData()
export class ReplayData implements DataOwner {
  readonly tables = ['replay_results', 'replay_sessions', 'replay_settings', 'replay_spending', 'replays'];
  readonly sealedColumns = SEALED;

  constructor(
    private readonly database: Database,
    private readonly runs: RunExpiry,
  ) {}

  async eraseRuns(tx: Transaction, projectId: number, runIds: readonly string[]): Promise<void> {
    for (const table of ['replay_sessions', 'replay_results'])
      await tx.query(`DELETE FROM ${table} WHERE project_id = $1 AND run_id = ANY($2::text[])`, [
        projectId,
        textArray(runIds),
      ]);
  }

  /** A replay's totals and verdict stay. */
  async expireText(projectId: number, before: Date, drain: Drain): Promise<void> {
    const where = 'project_id = $1 AND created_at < $2';
    await drain(() => deleteBatch(this.database, 'replay_sessions', where, [projectId, before]));
    let after = '';
    await drain(async () => {
      const page = await this.database.query<{ run_id: string }[]>(
        `SELECT DISTINCT run_id FROM replay_results WHERE project_id = $1 AND run_id > $2
         ORDER BY run_id LIMIT ${RUNS_CHECKED_AT_ONCE}`,
        [projectId, after],
      );
      if (page.length === 0) return false;
      const runIds = page.map(({ run_id }) => run_id);
      if (!(await this.expireResults(projectId, runIds, before))) after = runIds.at(-1)!;
      return true;
    });
  }

  async agentsInUse(tx: Transaction, agentIds: readonly number[]): Promise<number[]> {
    const sql = 'SELECT agent_id FROM replay_settings WHERE agent_id = ANY($1)';
    return (await tx.query<{ agent_id: number }[]>(sql, [agentIds])).map(({ agent_id }) => agent_id);
  }

  /**
   * A result repeats its run's text, so it goes with that run's body, however recent the replay. One whose run is not
   * stored goes after a day. Says whether more may be left.
   */
  private async expireResults(projectId: number, runIds: string[], before: Date): Promise<boolean> {
    const arrivals = await this.runs.arrivalTimes(projectId, runIds);
    const expired = [...arrivals].filter(([, arrivedAt]) => arrivedAt < before).map(([runId]) => runId);
    const missing = runIds.filter((runId) => !arrivals.has(runId));
    const where = `project_id = $1
      AND (run_id = ANY($2::text[]) OR run_id = ANY($3::text[]) AND created_at < now() - interval '1 day')`;
    return deleteBatch(this.database, 'replay_results', where, [projectId, expired, missing]);
  }
}
