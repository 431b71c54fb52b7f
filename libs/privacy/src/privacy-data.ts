import { ACCESS_TABLES } from '@agentdrift/access';
import { Config, Database, daysAgo, deleteFromOutbox, type Drain, PLATFORM_TABLES } from '@agentdrift/platform';
import { Injectable } from '@nestjs/common';
import { type DataOwner, DataOwners, OwnsData } from './data-owner.js';
import { type Erasure, ErasureRepository } from './erasure/erasure.repository.js';
import { SEALED } from './sealed-columns.js';
import type { Cursor } from './stages.js';

const MIN_TOMBSTONE_DAYS = 30;
const RECORD_DAYS = 400;

/** The settings and the records of erasures, and the stages that need no other feature's tables. */
@Injectable()
@OwnsData()
export class PrivacyData implements DataOwner {
  readonly tables = [
    'erased_traces',
    'erasure_labels',
    'erasure_targets',
    'erasures',
    'project_privacy',
    'text_upgrades',
  ];
  readonly sealedColumns = SEALED;
  readonly erasureStages: DataOwner['erasureStages'] = {
    name: (erasure) => this.targetNamedRun(erasure),
    project: (erasure) => this.eraseRestOfProject(erasure),
    targets: async (erasure) => ((await this.erasures.forgetTargets(erasure)) ? null : undefined),
  };

  constructor(
    private readonly config: Config,
    private readonly erasures: ErasureRepository,
    private readonly owners: DataOwners,
  ) {}

  async expireRecords(drain: Drain): Promise<void> {
    // A tombstone has to outlast the topics' messages, which can stay for somewhat longer than their retention.
    const topicDays = (this.config.cluster?.AGENTDRIFT_TOPIC_RETENTION_HOURS ?? 0) / 24;
    await drain(() => this.erasures.forgetTombstonesBefore(daysAgo(Math.max(MIN_TOMBSTONE_DAYS, 2 * topicDays))));
    await drain(() => this.erasures.forgetBefore(daysAgo(RECORD_DAYS)));
  }

  private async targetNamedRun(erasure: Erasure): Promise<undefined> {
    if (erasure.subject.kind !== 'run') return;
    await this.erasures.addRuns(erasure, [erasure.subject.run_id]);
    await this.erasures.addTraces(erasure, [erasure.subject.run_id]);
  }

  private async eraseRestOfProject({ projectId }: Erasure): Promise<Cursor | undefined> {
    for (const owner of this.owners.all) if (await owner.eraseProject?.(projectId)) return null;
    return undefined;
  }
}

/** The owner of the platform's and access's tables. This library imports those two, so they cannot import `DataOwner`. */
@Injectable()
@OwnsData()
export class FoundationData implements DataOwner {
  readonly tables = [...PLATFORM_TABLES, ...ACCESS_TABLES];

  constructor(private readonly database: Database) {}

  /** The notices that end the erased agents' incidents are still to be published. */
  eraseProject(projectId: number): Promise<boolean> {
    return deleteFromOutbox(this.database.manager, projectId, ['reason', 'erased']);
  }
}
