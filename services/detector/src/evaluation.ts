import { HOUR_MS, isoTime, SECOND_MS } from '@agentdrift/contracts';
import { isSilent } from '@agentdrift/engine';
import { Config, Jobs, log, WatchKeeper } from '@agentdrift/runtime';
import { AgentRepository, HabitReader, type QuietEnvironment } from '@agentdrift/store';
import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { Watcher } from './watcher.js';

/** The periodic evaluation. New runs bring their own looks, so this one is for what changes when none arrive. */
@Injectable()
export class Evaluation implements OnApplicationBootstrap {
  constructor(
    private readonly config: Config,
    private readonly jobs: Jobs,
    private readonly agents: AgentRepository,
    private readonly habits: HabitReader,
    private readonly keeper: WatchKeeper,
    private readonly watcher: Watcher,
  ) {}

  onApplicationBootstrap(): void {
    this.jobs.every('evaluation', this.config.settings.AGENTDRIFT_EVALUATION_SECONDS * SECOND_MS, () =>
      this.evaluate(),
    );
  }

  private async evaluate(): Promise<void> {
    const now = Date.now();
    await this.agents.requestTimelyLooks(new Date(now - 2 * HOUR_MS));
    for await (const quiet of this.habits.quiet(now)) {
      if (isSilent(quiet, now)) await this.markSilent(quiet);
    }
    log.debug({ ms: Date.now() - now }, 'evaluated');
  }

  private async markSilent({ id, agentId, lastRunAt }: QuietEnvironment): Promise<void> {
    await this.keeper.sit(agentId, 'skip', async (sitting) => {
      const environment = sitting.environments.find((candidate) => candidate.id === id);
      if (environment?.last_run_at?.getTime() === lastRunAt)
        await this.watcher.markSilent(sitting, environment, isoTime(lastRunAt));
    });
  }
}
