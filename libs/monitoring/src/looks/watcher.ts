import { MINUTE_MS, settingsOf, type StoredEpisode } from '@agentdrift/contracts';
import { closeEpisode, intendedRelease, look, type Look } from '@agentdrift/engine';
import type { AgentEnvironment, Arrivals } from '@agentdrift/runs';
import { Injectable } from '@nestjs/common';
import { BaselineService } from '../baselines/baseline.service.js';
import { ReleaseRepository } from '../episodes/release.repository.js';
import type { AgentLock } from '../watch/agent-lock.js';
import { type WatchContext, WatchService } from '../watch/watch.service.js';

/** With nothing in the trailing hour, the thresholds' findings are gone, but not because anything recovered. */
const lostItsData = ({ open, thresholds }: WatchContext): boolean =>
  thresholds?.status === 'unknown' && open !== undefined && open.findings.every(({ rule }) => rule === 'threshold');

const closeForNoData = (context: WatchContext): Look => closeEpisode({ ...context, reason: 'no_data' });

/** What the detector does to a watch. */
@Injectable()
export class Watcher {
  constructor(
    private readonly keeper: WatchService,
    private readonly baselines: BaselineService,
    private readonly releases: ReleaseRepository,
  ) {}

  /** `liveFrom` is the start of the first live run among the arrivals. */
  async show(lock: AgentLock, environment: AgentEnvironment, arrivals: Arrivals, liveFrom: number): Promise<Look> {
    const { judgement } = environment;
    if (arrivals.new.length === 0 && judgement?.silent_since && !judgement.idle)
      return this.markSilent(lock, environment, judgement.silent_since);
    const operate = (context: WatchContext): Look =>
      arrivals.new.length === 0 && lostItsData(context)
        ? closeForNoData(context)
        : look({ ...context, arrivals: arrivals.new, revised: arrivals.revised });
    const { look: seen, open } = await this.keeper.advance(lock, environment, operate, { liveFrom });
    if (open?.intended && (await this.hasSoaked(lock, open)))
      await this.baselines.accept(lock, environment, open, 'an announced release');
    return seen;
  }

  async markSilent(lock: AgentLock, environment: AgentEnvironment, since: string): Promise<Look> {
    return (await this.keeper.advance(lock, environment, closeForNoData, { silence: { silent_since: since } })).look;
  }

  /** It changes only the status. The watch goes on with the next run as if there had been no pause. */
  async markIdle(lock: AgentLock, environment: AgentEnvironment, since: string): Promise<void> {
    const lookAgain = (context: WatchContext): Look => look({ ...context, arrivals: [] });
    await this.keeper.advance(lock, environment, lookAgain, { silence: { silent_since: since, idle: true } });
  }

  /** For an environment from which no more runs are expected. Its open episode ends, and its silence pages nobody. */
  async retire(lock: AgentLock, environment: AgentEnvironment): Promise<void> {
    const { judgement, last_run_at } = environment;
    environment.live = false;
    if (!judgement || judgement.silent_since || !last_run_at || !settingsOf(lock.agent).monitor) return;
    const silence = { silent_since: last_run_at.toISOString(), idle: true };
    await this.keeper.advance(lock, environment, closeForNoData, { silence });
  }

  private async hasSoaked({ tx, agent, now, knownTo = now }: AgentLock, open: StoredEpisode): Promise<boolean> {
    const release = intendedRelease(open, await this.releases.current(agent.id, tx));
    return release !== undefined && knownTo - Date.parse(open.found_at) >= release.soak_minutes * MINUTE_MS;
  }
}
