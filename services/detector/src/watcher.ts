import { type Judgement, MINUTE_MS, type StoredEpisode, UNJUDGED } from '@agentdrift/contracts';
import { closeEpisode, intendedRelease, look, type Look } from '@agentdrift/engine';
import { BaselineKeeper, type Sitting, type WatchContext, WatchKeeper } from '@agentdrift/runtime';
import { type AgentEnvironment, type Arrivals, ReleaseRepository } from '@agentdrift/store';
import { Injectable } from '@nestjs/common';

/** With nothing in the trailing hour, the thresholds' findings are gone, but not because anything recovered. */
const lostItsData = ({ open, thresholds }: WatchContext): boolean =>
  thresholds?.status === 'unknown' && open !== undefined && open.findings.every(({ rule }) => rule === 'threshold');

const whileSilent = (since: string): Partial<Judgement> => ({
  status: UNJUDGED.status,
  score: 0,
  findings: [],
  silent_since: since,
});

/** What the detector does to a watch. */
@Injectable()
export class Watcher {
  constructor(
    private readonly keeper: WatchKeeper,
    private readonly baselines: BaselineKeeper,
    private readonly releases: ReleaseRepository,
  ) {}

  async show(sitting: Sitting, environment: AgentEnvironment, arrivals: Arrivals): Promise<Look> {
    const silentSince = arrivals.new.length === 0 ? environment.judgement?.silent_since : null;
    if (silentSince) return this.markSilent(sitting, environment, silentSince);
    const { look: seen, open } = await this.keeper.advance(sitting, environment, (context) => {
      if (arrivals.new.length === 0 && lostItsData(context)) return closeEpisode({ ...context, reason: 'no_data' });
      return look({ ...context, arrivals: arrivals.new, revised: arrivals.revised });
    });
    if (open?.intended && (await this.hasSoaked(sitting, open)))
      await this.baselines.accept(sitting, environment, open, 'an announced release');
    return seen;
  }

  async markSilent(sitting: Sitting, environment: AgentEnvironment, since: string): Promise<Look> {
    const close = (context: WatchContext): Look => closeEpisode({ ...context, reason: 'no_data' });
    return (await this.keeper.advance(sitting, environment, close, whileSilent(since))).look;
  }

  private async hasSoaked({ tx, agent, now }: Sitting, open: StoredEpisode): Promise<boolean> {
    const release = intendedRelease(open, await this.releases.current(agent.id, tx));
    return release !== undefined && now - Date.parse(open.found_at) >= release.soak_minutes * MINUTE_MS;
  }
}
