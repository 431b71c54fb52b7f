import { SECOND_MS } from '@agentdrift/contracts';
import { Database, log, Loops } from '@agentdrift/platform';
import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { DataOwners } from '../data-owner.js';
import { ERASURE_STAGES, type ErasureStage } from '../stages.js';
import { type Erasure, ErasureRepository } from './erasure.repository.js';

/** Held for each batch of an erasure, or of other work that rewrites the same rows. */
export const ERASURE_LOCK = 'erasing';

const POLL_MS = SECOND_MS / 2;
const PAUSE_AFTER_FAILURE_MS = 5 * SECOND_MS;

/** Carries out erasures a batch at a time, in turn. Any batch can be repeated, so a crash loses only that one. */
@Injectable()
export class ErasureWorker implements OnApplicationBootstrap {
  constructor(
    private readonly database: Database,
    private readonly loops: Loops,
    private readonly erasures: ErasureRepository,
    private readonly owners: DataOwners,
  ) {}

  onApplicationBootstrap(): void {
    this.loops.start('erasing', POLL_MS, async () => {
      if (!(await this.erasures.due())) return false;
      return (await this.database.withLock(ERASURE_LOCK, 'skip', () => this.advanceNext())) ?? false;
    });
  }

  private async advanceNext(): Promise<boolean> {
    const erasure = await this.erasures.due();
    if (!erasure) return false;
    try {
      await this.advance(erasure);
    } catch (error) {
      log.error({ err: error, erasure: erasure.id }, 'an erasure failed, and will be tried again');
      await this.erasures.advance(erasure, PAUSE_AFTER_FAILURE_MS);
    }
    return true;
  }

  private async advance(erasure: Erasure): Promise<void> {
    const stages: readonly ErasureStage[] = ERASURE_STAGES[erasure.subject.kind];
    const stage = erasure.stage ?? stages[0]!;
    const cursor = await this.owners.erasureStage(stage)?.(erasure, erasure.cursor);
    // The stage `arrivals` only waits for the detector.
    if (cursor !== undefined)
      return this.erasures.advance({ ...erasure, stage, cursor }, stage === 'arrivals' ? POLL_MS : 0);
    const next = stages[stages.indexOf(stage) + 1];
    await (next ? this.erasures.advance({ ...erasure, stage: next, cursor: null }, 0) : this.erasures.finish(erasure));
  }
}
