import { daysAgo, type Drain, Sweeps } from '@agentdrift/platform';
import { PrivacyRepository } from '@agentdrift/privacy';
import { RetentionRepository } from '@agentdrift/runs';
import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';

/** Removes the text that has outlived its project's `trace_days`. */
@Injectable()
export class BodySweep implements OnApplicationBootstrap {
  constructor(
    private readonly sweeps: Sweeps,
    private readonly privacy: PrivacyRepository,
    private readonly retention: RetentionRepository,
  ) {}

  onApplicationBootstrap(): void {
    this.sweeps.schedule('body-sweep', (drain) => this.sweep(drain));
  }

  private async sweep(drain: Drain): Promise<void> {
    for (const { projectId, trace_days } of await this.privacy.retentions()) {
      const before = daysAgo(trace_days);
      await drain(() => this.retention.expireBlocks(projectId, before));
      await drain(() => this.retention.expireDeadLetters(projectId, before));
      await drain(() => this.retention.expireSessions(projectId, before));
    }
  }
}
