import { type Fingerprint, HOUR_MS, SECOND_MS, settingsOf } from '@agentdrift/contracts';
import { type Sitting, WatchKeeper } from '@agentdrift/runtime';
import {
  type AgentEnvironment,
  ArrivalRepository,
  type Arrivals,
  fineCells,
  RUNS_PER_TAKE,
  SummaryRepository,
} from '@agentdrift/store';
import { Injectable } from '@nestjs/common';
import { Backfill } from './backfill.js';
import { Pacing } from './pacing.js';
import { Watcher } from './watcher.js';

const SHORTEST_PAUSE_MS = 100;
const PAUSE_AFTER_FAILURE_MS = 5 * SECOND_MS;
/** History is judged again once this long has passed without more of it arriving. */
const BACKFILL_PAUSE_MS = 1.5 * SECOND_MS;

const isHistory = (run: Fingerprint, now: number): boolean => run.started_at + (run.latency_ms ?? 0) < now - HOUR_MS;

function noteLatestRun(environment: AgentEnvironment, runs: readonly Fingerprint[], now: number): void {
  const latest = runs.reduce<Fingerprint | undefined>((a, b) => (a && a.started_at > b.started_at ? a : b), undefined);
  if (!latest || latest.started_at < (environment.last_run_at?.getTime() ?? 0)) return;
  environment.last_run_at = new Date(latest.started_at);
  environment.live = !isHistory(latest, now);
}

/** One look at one agent, in one transaction: summarise what has arrived, and show it to the watch. */
@Injectable()
export class Looker {
  constructor(
    private readonly keeper: WatchKeeper,
    private readonly arrivals: ArrivalRepository,
    private readonly summaries: SummaryRepository,
    private readonly watcher: Watcher,
    private readonly backfill: Backfill,
    private readonly pacing: Pacing,
  ) {}

  /** Gives false if another replica is looking, or just has. */
  async look(agentId: number): Promise<boolean> {
    const looked = await this.keeper.sit(agentId, 'skip', async (sitting) => {
      const { tx, agent, environments, now } = sitting;
      const arrivals = await this.arrivals.take(tx, agent.id, environments);
      const wantedAt = agent.look_wanted_at?.getTime() ?? Infinity;
      const wanted = wantedAt <= now;
      let againAt = wanted ? Infinity : wantedAt;
      for (const [index, environment] of environments.entries()) {
        againAt = Math.min(againAt, await this.lookAtEnvironment(sitting, environment, arrivals[index]!, wanted));
      }
      const taken = arrivals.reduce((sum, { newRuns, revised }) => sum + newRuns + revised.length, 0);
      const backfilling = environments.some(({ needs_rebuild }) => needs_rebuild);
      const busyMs = this.pacing.noteLook(agent.id, taken, now);
      const moreWaiting = taken >= RUNS_PER_TAKE / 2;
      agent.next_look_at = new Date(now + (backfilling && !moreWaiting ? BACKFILL_PAUSE_MS : SHORTEST_PAUSE_MS));
      agent.busy_until = new Date(moreWaiting ? now : now + busyMs);
      agent.look_wanted_at = againAt === Infinity ? null : new Date(againAt);
      return true;
    });
    return looked ?? false;
  }

  async postpone(agentId: number): Promise<void> {
    await this.keeper.sit(agentId, 'skip', async ({ agent, now }) => {
      agent.next_look_at = new Date(now + PAUSE_AFTER_FAILURE_MS);
    });
  }

  /** Gives the time when the environment needs another look even if nothing more arrives; Infinity for never. */
  private async lookAtEnvironment(
    sitting: Sitting,
    environment: AgentEnvironment,
    arrivals: Arrivals,
    wanted: boolean,
  ): Promise<number> {
    const { tx, agent, now } = sitting;
    const settings = settingsOf(agent);
    await this.summaries.add(tx, environment.id, fineCells(arrivals, settings.segment_by), now);
    const newestBefore = environment.last_run_at?.getTime() ?? -Infinity;
    environment.runs += arrivals.newRuns;
    noteLatestRun(environment, arrivals.new, now);
    if (!settings.monitor || (arrivals.new.length + arrivals.revised.length === 0 && !wanted)) return Infinity;

    const history = arrivals.new.filter((run) => isHistory(run, now));
    if (environment.needs_rebuild && history.length === 0) {
      environment.needs_rebuild = false;
      if (await this.backfill.rebuild(sitting, environment)) return Infinity;
    }
    const { too_late, state, look_again_at } = await this.watcher.show(sitting, environment, arrivals);
    const outOfOrder = too_late > 0 || state.withheld !== null;
    if (outOfOrder && history.some(({ started_at }) => started_at < newestBefore)) environment.needs_rebuild = true;
    return environment.needs_rebuild ? now : (look_again_at ?? Infinity);
  }
}
