import { Database, deleteBatch, type Drain, type Transaction } from '@agentdrift/platform';
import { type DataOwner, type HistoryCutoffs, OwnsData } from '@agentdrift/privacy';
import { Injectable } from '@nestjs/common';
import { Any } from 'typeorm';
import { ReusedIdRepository } from '../pipeline/reused-id.repository.js';
import { BlobStore } from '../storage/blob-store.js';
import { LateScoreRow } from '../storage/late-score.entity.js';
import { AgentExpiry } from './agent-expiry.js';
import { BlockEraser } from './block-eraser.js';
import { RunEraser } from './run-eraser.js';
import { RunExpiry } from './run-expiry.js';
import { RunTextUpgrade } from './run-text-upgrade.js';
import { SEALED } from './sealed-columns.js';

@Injectable()
@OwnsData()
export class RunsData implements DataOwner {
  readonly tables = [
    'agents',
    'arrivals',
    'clocks',
    'dropped_runs',
    'environments',
    'late_scores',
    'pipeline',
    'reused_ids',
    'runs',
    'trace_blocks',
  ];
  readonly sealedColumns = SEALED;
  readonly erasureStages: DataOwner['erasureStages'] = {
    'search blocks': (erasure, after) => this.blocks.searchBlocks(erasure, after),
    'search runs': (erasure, after) => this.runs.searchRuns(erasure, after),
    blocks: (erasure, after) => this.blocks.purgeBlocks(erasure, after),
    runs: (erasure, after) => this.runs.purgeRuns(erasure, after),
    arrivals: ({ projectId }, newest) => this.runs.pendingArrivals(projectId, newest),
    agents: (erasure) => this.runs.purgeAgents(erasure),
  };
  readonly textUpgradeStages: DataOwner['textUpgradeStages'] = {
    runs: (projectId, after) => this.upgrade.hashRuns(projectId, after),
    arrivals: (projectId, newest) => this.runs.pendingArrivals(projectId, newest),
  };

  constructor(
    private readonly database: Database,
    private readonly blobs: BlobStore,
    private readonly blocks: BlockEraser,
    private readonly runs: RunEraser,
    private readonly expiry: RunExpiry,
    private readonly agents: AgentExpiry,
    private readonly reusedIds: ReusedIdRepository,
    private readonly upgrade: RunTextUpgrade,
  ) {}

  async eraseRuns(tx: Transaction, projectId: number, runIds: readonly string[]): Promise<void> {
    await tx.delete(LateScoreRow, { project_id: projectId, run_id: Any([...runIds]) });
  }

  async eraseProject(projectId: number): Promise<boolean> {
    if (await this.blobs.remove(projectId)) return true;
    return deleteBatch(this.database, 'late_scores', 'project_id = $1', [projectId], 'wait');
  }

  expireText(projectId: number, before: Date, drain: Drain): Promise<void> {
    return drain(() => this.blobs.remove(projectId, before));
  }

  expireHistory(projectId: number, before: HistoryCutoffs, drain: Drain): Promise<void> {
    return this.expiry.expireRuns(projectId, before.runs, drain);
  }

  expireRecords(drain: Drain): Promise<void> {
    return drain(() => this.reusedIds.forgetOld());
  }

  removeUnused(projectId: number, createdBefore: Date, drain: Drain): Promise<void> {
    return this.agents.removeUnused(projectId, createdBefore, drain);
  }
}
