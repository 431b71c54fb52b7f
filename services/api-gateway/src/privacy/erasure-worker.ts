import { IncidentCloser } from '@agentdrift/alerting';
import { type NewErasure, SECOND_MS } from '@agentdrift/contracts';
import { Config, Database, daysAgo, log, Loops, Sweeps } from '@agentdrift/platform';
import { type Cursor, type Erasure, ErasureRepository } from '@agentdrift/privacy';
import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { BodyEraser } from './body-eraser.js';
import { MentionEraser } from './mention-eraser.js';
import { RunEraser } from './run-eraser.js';
import { TextUpgrade } from './text-upgrade.js';

const POLL_MS = SECOND_MS / 2;
const UPGRADE_POLL_MS = 5 * SECOND_MS;
const PAUSE_AFTER_FAILURE_MS = 5 * SECOND_MS;
const LEAST_TOMBSTONE_DAYS = 30;
const RECORD_DAYS = 400;

const CHOSEN_RUNS = ['blocks', 'runs', 'traces', 'letters', 'arrivals', 'summaries', 'mentions', 'targets'] as const;
const SEARCHED_RUNS = ['search blocks', 'search runs', ...CHOSEN_RUNS] as const;
const STAGES = {
  run: ['name', ...CHOSEN_RUNS],
  conversation: SEARCHED_RUNS,
  user: SEARCHED_RUNS,
  metadata: SEARCHED_RUNS,
  agent: ['agents', 'search blocks', 'blocks', 'traces', 'letters', 'targets'],
  project: ['agents', 'project'],
} as const satisfies Record<NewErasure['kind'], readonly string[]>;
type Stage = (typeof STAGES)[NewErasure['kind']][number];

/** Carries out erasures a batch at a time, in turn. Any batch can be repeated, so a crash loses only that one. */
@Injectable()
export class ErasureWorker implements OnApplicationBootstrap {
  constructor(
    private readonly config: Config,
    private readonly database: Database,
    private readonly loops: Loops,
    private readonly sweeps: Sweeps,
    private readonly erasures: ErasureRepository,
    private readonly bodies: BodyEraser,
    private readonly runs: RunEraser,
    private readonly mentions: MentionEraser,
    private readonly upgrade: TextUpgrade,
    private readonly closer: IncidentCloser,
  ) {}

  onApplicationBootstrap(): void {
    this.loops.start('erasing', POLL_MS, async () => {
      if (!(await this.erasures.due())) return false;
      return (await this.database.withLock('erasing', 'skip', () => this.takeTurn())) ?? false;
    });
    // It takes turns with erasures, since both rewrite the same rows.
    this.loops.start('hashing stored text', UPGRADE_POLL_MS, async () => {
      if (!(await this.upgrade.isPending())) return false;
      return (await this.database.withLock('erasing', 'wait', () => this.upgrade.advance())) ?? false;
    });
    // A topic can keep a message for somewhat longer than its retention.
    const topicDays = (this.config.cluster?.AGENTDRIFT_TOPIC_RETENTION_HOURS ?? 0) / 24;
    this.sweeps.schedule('erasure-sweep', async (drain) => {
      await drain(() => this.erasures.forgetTombstonesBefore(daysAgo(Math.max(LEAST_TOMBSTONE_DAYS, 2 * topicDays))));
      await drain(() => this.erasures.forgetBefore(daysAgo(RECORD_DAYS)));
    });
  }

  private async takeTurn(): Promise<boolean> {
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
    const stages: readonly Stage[] = STAGES[erasure.subject.kind];
    const stage = (erasure.stage as Stage | null) ?? stages[0]!;
    const cursor = await this.runBatch(stage, erasure);
    if (cursor !== undefined)
      return this.erasures.advance({ ...erasure, stage, cursor }, stage === 'arrivals' ? POLL_MS : 0);
    const next = stages[stages.indexOf(stage) + 1];
    await (next ? this.erasures.advance({ ...erasure, stage: next, cursor: null }, 0) : this.erasures.finish(erasure));
  }

  /** Gives the cursor of the stage's next batch, or undefined after its last. */
  private async runBatch(stage: Stage, erasure: Erasure): Promise<Cursor | undefined> {
    const { subject, cursor } = erasure;
    switch (stage) {
      case 'name':
        return subject.kind === 'run' ? this.nameRun(erasure, subject.run_id) : undefined;
      case 'search blocks':
        return this.bodies.searchBlocks(erasure, cursor);
      case 'search runs':
        return this.runs.searchRuns(erasure, cursor);
      case 'blocks':
        return this.bodies.purgeBlocks(erasure, cursor);
      case 'runs':
        return this.runs.purgeRuns(erasure, cursor);
      case 'traces':
        return this.runs.purgeTraces(erasure, cursor);
      case 'letters':
        return this.bodies.purgeDeadLetters(erasure, cursor);
      case 'arrivals':
        return this.runs.pendingArrivals(erasure, cursor);
      case 'summaries':
        return this.runs.purgeSummaries(erasure);
      case 'mentions':
        return this.mentions.purge(erasure, cursor);
      case 'agents':
        return this.runs.purgeAgents(erasure, (tx, agentId) =>
          this.closer.closeOfAgent(tx, erasure.projectId, agentId),
        );
      case 'project':
        return this.runs.purgeProject(erasure);
      case 'targets':
        return (await this.erasures.forgetTargets(erasure)) ? null : undefined;
    }
  }

  private async nameRun(erasure: Erasure, runId: string): Promise<undefined> {
    await this.erasures.addRuns(erasure, [runId]);
    await this.erasures.addTraces(erasure, [runId]);
  }
}
