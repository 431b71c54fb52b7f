import { MINUTE_MS } from '@agentdrift/contracts';
import { Database, deleteBatch, type Drain, type Transaction } from '@agentdrift/platform';
import { type DataOwner, type HistoryCutoffs, OwnsData } from '@agentdrift/privacy';
import { AgentRepository, FINE_KEPT_MS, FINE_MS, START_AFTER_ARRIVAL_MS, WIDTHS_MS } from '@agentdrift/runs';
import { Injectable } from '@nestjs/common';
import { MentionEraser } from './mention-eraser.js';
import { SEALED } from './sealed-columns.js';
import { SummaryEraser } from './summary-eraser.js';

const ENVIRONMENTS_PER_PAGE = 100;

@Injectable()
@OwnsData()
export class MonitoringData implements DataOwner {
  readonly tables = [
    'agent_configs',
    'episodes',
    'pins',
    'releases',
    'self_run_measurements',
    'summaries',
    'verdicts',
    'watches',
  ];
  readonly sealedColumns = SEALED;
  readonly erasureStages: DataOwner['erasureStages'] = {
    summaries: (erasure) => this.summaries.purge(erasure),
    mentions: (erasure, after) => this.mentions.purge(erasure, after),
  };
  readonly textUpgradeStages: DataOwner['textUpgradeStages'] = {
    episodes: (projectId, after) => this.mentions.withholdPersonalText(projectId, after),
    summaries: (projectId, after) => this.summaries.hashSegments(projectId, after),
  };

  constructor(
    private readonly database: Database,
    private readonly agents: AgentRepository,
    private readonly mentions: MentionEraser,
    private readonly summaries: SummaryEraser,
  ) {}

  async expireHistory(projectId: number, { summaries: before }: HistoryCutoffs, drain: Drain): Promise<void> {
    const environmentIds = (await this.agents.environmentsOfProject(projectId)).map(({ id }) => id);
    for (let at = 0; at < environmentIds.length; at += ENVIRONMENTS_PER_PAGE) {
      const page = environmentIds.slice(at, at + ENVIRONMENTS_PER_PAGE);
      await drain(() => this.expireFineSummaries(page, Date.now()));
      await drain(() => this.expireSummaries(page, before));
      await drain(() => this.expireVerdicts(page, before));
    }
    await drain(() => this.expireEpisodes(projectId, before));
  }

  async environmentsInUse(tx: Transaction, environmentIds: readonly number[]): Promise<number[]> {
    const rows = await tx.query<{ id: number }[]>(
      `SELECT id FROM unnest($1::integer[]) AS id
       WHERE EXISTS (SELECT FROM summaries WHERE environment_id = id) OR EXISTS (SELECT FROM pins WHERE environment_id = id)`,
      [environmentIds],
    );
    return rows.map(({ id }) => id);
  }

  async agentsInUse(tx: Transaction, agentIds: readonly number[]): Promise<number[]> {
    const rows = await tx.query<{ agent_id: number }[]>(
      `SELECT agent_id FROM releases WHERE agent_id = ANY($1) AND expires_at > now()
       UNION SELECT agent_id FROM agent_configs WHERE agent_id = ANY($1)`,
      [agentIds],
    );
    return rows.map(({ agent_id }) => agent_id);
  }

  private expireFineSummaries(environmentIds: readonly number[], now: number): Promise<boolean> {
    const where = `environment_id = ANY($1) AND width_minutes = ${FINE_MS / MINUTE_MS} AND bucket_ms < $2`;
    return deleteBatch(this.database, 'summaries', where, [environmentIds, now - FINE_KEPT_MS]);
  }

  /** Counted from the last time that a run joined them. */
  private expireSummaries(environmentIds: readonly number[], before: Date): Promise<boolean> {
    const where = 'environment_id = ANY($1) AND width_minutes = ANY($2) AND bucket_ms < $3 AND written_at < $4';
    const widths = WIDTHS_MS.map((width) => width / MINUTE_MS);
    return deleteBatch(this.database, 'summaries', where, [
      environmentIds,
      widths,
      before.getTime() + START_AFTER_ARRIVAL_MS,
      before,
    ]);
  }

  private expireEpisodes(projectId: number, before: Date): Promise<boolean> {
    const where = 'project_id = $1 AND onset_at < $2 AND resolved_at < $2 AND found_at < $2';
    return deleteBatch(this.database, 'episodes', where, [projectId, before]);
  }

  private expireVerdicts(environmentIds: readonly number[], before: Date): Promise<boolean> {
    const where = 'agent_id IN (SELECT agent_id FROM environments WHERE id = ANY($1)) AND created_at < $2';
    return deleteBatch(this.database, 'verdicts', where, [environmentIds, before]);
  }
}
