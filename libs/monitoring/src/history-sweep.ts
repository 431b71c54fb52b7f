import { daysAgo, type Drain, Sweeps } from '@agentdrift/platform';
import { PrivacyRepository } from '@agentdrift/privacy';
import { AgentRepository, RetentionRepository, ReusedIdRepository } from '@agentdrift/runs';
import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';

const ENVIRONMENTS_PER_PAGE = 100;

/** Removes the runs, summaries and episodes that have outlived their project's retention, and then their owners. */
@Injectable()
export class HistorySweep implements OnApplicationBootstrap {
  constructor(
    private readonly sweeps: Sweeps,
    private readonly agents: AgentRepository,
    private readonly privacy: PrivacyRepository,
    private readonly retention: RetentionRepository,
    private readonly reusedIds: ReusedIdRepository,
  ) {}

  onApplicationBootstrap(): void {
    this.sweeps.schedule('history-sweep', async (drain) => {
      await drain(() => this.reusedIds.forgetOld());
      for (const { projectId, fingerprint_days, summary_days } of await this.privacy.retentions()) {
        await this.sweep(drain, projectId, daysAgo(fingerprint_days), daysAgo(summary_days));
      }
    });
  }

  private async sweep(drain: Drain, projectId: number, runsBefore: Date, summariesBefore: Date): Promise<void> {
    const { retention } = this;
    const environments = await this.agents.environmentsOfProject(projectId);
    while (environments.length > 0) {
      const page = environments.splice(0, ENVIRONMENTS_PER_PAGE).map(({ id }) => id);
      for (const id of await retention.withOldRuns(page, runsBefore)) await drain(retention.runExpiry(id, runsBefore));
      await drain(() => retention.expireFineSummaries(page, Date.now()));
      await drain(() => retention.expireSummaries(page, summariesBefore));
      await drain(() => retention.expireVerdicts(page, summariesBefore));
      await retention.removeDeadEnvironments(page, summariesBefore);
    }
    await drain(() => retention.expireEpisodes(projectId, summariesBefore));
    await drain(() => retention.removeDeadAgents(projectId, summariesBefore));
  }
}
