import { HOUR_MS, isoTime, SECOND_MS } from '@agentdrift/contracts';
import { isIdle, isSilent, SHORTEST_SILENCE_MS } from '@agentdrift/engine';
import { Config, Database, Jobs, log } from '@agentdrift/platform';
import { AgentRepository, PipelineRepository } from '@agentdrift/runs';
import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { wasVacated } from '../arrivals/environment-limit.js';
import { HabitReader, type QuietEnvironment } from '../summaries/habit.reader.js';
import { markIdle, markSilent } from '../watch/decisions.js';
import { WatchService } from '../watch/watch.service.js';

/** The periodic evaluation. New runs bring their own looks, so this one is for what changes when none arrive. */
@Injectable()
export class Evaluation implements OnApplicationBootstrap {
  constructor(
    private readonly config: Config,
    private readonly database: Database,
    private readonly jobs: Jobs,
    private readonly agents: AgentRepository,
    private readonly habits: HabitReader,
    private readonly pipeline: PipelineRepository,
    private readonly watches: WatchService,
  ) {}

  onApplicationBootstrap(): void {
    this.jobs.every('evaluation', this.config.settings.AGENTDRIFT_EVALUATION_SECONDS * SECOND_MS, () =>
      this.evaluate(),
    );
  }

  private async evaluate(): Promise<void> {
    const now = Date.now();
    await this.agents.requestLooks(await this.changedByTime(new Date(now - 2 * HOUR_MS)));
    const { knownTo, ingestBackAt } = await this.pipeline.progress();
    // After an outage of ingest, senders need time to retry before their silence means anything.
    const heardSince = knownTo - ingestBackAt < SHORTEST_SILENCE_MS ? ingestBackAt : 0;
    for await (const quiet of this.habits.quiet(knownTo)) {
      if (quiet.lastReceivedAt < heardSince) continue;
      if (isSilent(quiet, knownTo - quiet.usualDelayMs)) await this.mark(quiet, markSilent);
      else if (quiet.seemsCalm && isIdle(quiet, knownTo - quiet.lastReceivedAt)) await this.mark(quiet, markIdle);
    }
    log.debug({ ms: Date.now() - now }, 'evaluated');
  }

  /** The agents that time alone can change: a pin's trailing hour moves on, or a release's soak ends. */
  private async changedByTime(activeSince: Date): Promise<number[]> {
    const rows = await this.database.query<{ agent_id: number }[]>(
      `SELECT DISTINCT agent_id FROM environments WHERE
         id IN (SELECT environment_id FROM pins) AND (last_run_at >= $1 OR judgement ->> 'status' IN ('warn', 'drift'))
         OR id IN (SELECT environment_id FROM episodes WHERE resolved_at IS NULL AND NOT past)`,
      [activeSince],
    );
    return rows.map(({ agent_id }) => agent_id);
  }

  private async mark({ id, agentId, lastRunAt }: QuietEnvironment, decide: typeof markSilent): Promise<void> {
    await this.watches.withLock(agentId, 'skip', async (lock) => {
      const environment = lock.environments.find((candidate) => candidate.id === id);
      // A run may have come in since the environment was found to be quiet.
      if (environment?.last_run_at?.getTime() !== lastRunAt) return;
      if (wasVacated(environment, lock.environments))
        return this.watches.saveAgent(lock, [await this.watches.retire(lock, environment)]);
      const watch = await this.watches.load(lock, environment);
      const saved = await this.watches.save(lock, watch, decide(watch, isoTime(lastRunAt)));
      await this.watches.saveAgent(lock, [saved.environment]);
    });
  }
}
