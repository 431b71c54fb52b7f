import { daysAgo, Sweeps } from '@agentdrift/platform';
import { PrivacyRepository } from '@agentdrift/privacy';
import { RetentionRepository } from '@agentdrift/runs';
import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';

/** Removes the pairs whose text has outlived its project's `trace_days`. A replay's totals and verdict stay. */
@Injectable()
export class ResultSweep implements OnApplicationBootstrap {
  constructor(
    private readonly sweeps: Sweeps,
    private readonly privacy: PrivacyRepository,
    private readonly retention: RetentionRepository,
  ) {}

  onApplicationBootstrap(): void {
    this.sweeps.schedule('result-sweep', async (drain) => {
      for (const { projectId, trace_days } of await this.privacy.retentions()) {
        await drain(() => this.retention.expireReplayResults(projectId, daysAgo(trace_days)));
      }
    });
  }
}
