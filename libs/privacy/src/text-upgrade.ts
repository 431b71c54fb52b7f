import { SECOND_MS } from '@agentdrift/contracts';
import { Database, Loops } from '@agentdrift/platform';
import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { DataOwners } from './data-owner.js';
import { ERASURE_LOCK } from './erasure/erasure-worker.js';
import { TEXT_UPGRADE_STAGES as STAGES } from './stages.js';
import { PendingTextUpgrade } from './text-upgrade.entity.js';

const POLL_MS = 5 * SECOND_MS;

/** Protects the free text that was stored in the clear before metadata was hashed. Any batch can be repeated. */
@Injectable()
export class TextUpgrade implements OnApplicationBootstrap {
  constructor(
    private readonly database: Database,
    private readonly loops: Loops,
    private readonly owners: DataOwners,
  ) {}

  onApplicationBootstrap(): void {
    this.loops.start('hashing stored text', POLL_MS, async () => {
      if (!(await this.database.manager.exists(PendingTextUpgrade))) return false;
      return (await this.database.withLock(ERASURE_LOCK, 'wait', () => this.advance())) ?? false;
    });
  }

  /** Does one batch, and says whether the next can follow at once. Every project's episodes come first, as alerts quote them. */
  private async advance(): Promise<boolean> {
    const { manager } = this.database;
    const [next] = await manager.query<PendingTextUpgrade[]>(
      'SELECT * FROM text_upgrades ORDER BY coalesce(array_position($1, stage), 1), project_id LIMIT 1',
      [STAGES],
    );
    if (!next) return false;
    const [projectId, stage] = [next.project_id, next.stage ?? STAGES[0]];
    const cursor = await this.owners.textUpgradeStage(stage)?.(projectId, next.cursor);
    const nextStage = cursor === undefined ? STAGES[STAGES.indexOf(stage) + 1] : stage;
    if (nextStage) await manager.update(PendingTextUpgrade, projectId, { stage: nextStage, cursor: cursor ?? null });
    else await manager.delete(PendingTextUpgrade, projectId);
    return stage !== 'arrivals' || cursor === undefined;
  }
}
