import { daysAgo, type Drain, Sweeps } from '@agentdrift/platform';
import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { DataOwners } from './data-owner.js';
import { PrivacyRepository } from './privacy.repository.js';

/** Has each feature delete what has outlived its retention. Text has its own job, so that no other backlog delays it. */
@Injectable()
export class Retention implements OnApplicationBootstrap {
  constructor(
    private readonly sweeps: Sweeps,
    private readonly privacy: PrivacyRepository,
    private readonly owners: DataOwners,
  ) {}

  onApplicationBootstrap(): void {
    this.sweeps.schedule('body-sweep', (drain) => this.expireText(drain));
    this.sweeps.schedule('history-sweep', (drain) => this.expireHistory(drain));
    this.sweeps.schedule('erasure-sweep', async (drain) => {
      for (const owner of this.owners.all) await owner.expireRecords?.(drain);
    });
  }

  async expireText(drain: Drain): Promise<void> {
    for (const { projectId, trace_days } of await this.privacy.retentions())
      for (const owner of this.owners.all) await owner.expireText?.(projectId, daysAgo(trace_days), drain);
  }

  async expireHistory(drain: Drain): Promise<void> {
    const owners = this.owners.all;
    for (const { projectId, fingerprint_days, summary_days } of await this.privacy.retentions()) {
      const before = { runs: daysAgo(fingerprint_days), summaries: daysAgo(summary_days) };
      for (const owner of owners) await owner.expireHistory?.(projectId, before, drain);
      for (const owner of owners) await owner.removeUnused?.(projectId, before.summaries, drain);
    }
  }
}
