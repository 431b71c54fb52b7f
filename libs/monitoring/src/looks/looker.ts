import { SECOND_MS, settingsOf } from '@agentdrift/contracts';
import { type AgentEnvironment, ArrivalRepository, type Arrivals } from '@agentdrift/runs';
import { Injectable } from '@nestjs/common';
import { cellBatches } from '../summaries/cells.js';
import { SummaryRepository } from '../summaries/summary.repository.js';
import type { AgentLock } from '../watch/agent-lock.js';
import { WatchService } from '../watch/watch.service.js';
import { Backfill } from './backfill.js';
import { Pacing } from './pacing.js';
import { noteTraffic, splitArrivals } from './traffic.js';
import { Watcher } from './watcher.js';

const SHORTEST_PAUSE_MS = 100;
const PAUSE_AFTER_FAILURE_MS = 5 * SECOND_MS;
/** History is judged again once this long has passed without more of it arriving. */
const BACKFILL_PAUSE_MS = 1.5 * SECOND_MS;
/** A look that has the agent's runs only up to this long ago is working through a backlog. */
const BACKLOG_MS = 5 * SECOND_MS;
const PAUSE_IN_BACKLOG_MS = SECOND_MS;

/** One look at one agent, in one transaction: summarise what has arrived, and show it to the watch. */
@Injectable()
export class Looker {
  constructor(
    private readonly keeper: WatchService,
    private readonly arrivals: ArrivalRepository,
    private readonly summaries: SummaryRepository,
    private readonly watcher: Watcher,
    private readonly backfill: Backfill,
    private readonly pacing: Pacing,
  ) {}

  /** Gives false if another replica is looking, or just has. */
  async look(agentId: number): Promise<boolean> {
    const looked = await this.keeper.withLock(agentId, 'skip', async (lock) => {
      const { tx, agent, environments, now } = lock;
      const { arrivals, takenTo, hasMore } = await this.arrivals.take(tx, agent.id, environments);
      if (takenTo < now - BACKLOG_MS) lock.knownTo = takenTo;
      const wantedAt = agent.look_wanted_at?.getTime() ?? Infinity;
      const wanted = wantedAt <= now;
      let againAt = wanted ? Infinity : wantedAt;
      for (const [index, environment] of environments.entries()) {
        againAt = Math.min(againAt, await this.lookAtEnvironment(lock, environment, arrivals[index]!, wanted));
      }
      const taken = arrivals.reduce((sum, { newRuns, revised }) => sum + newRuns + revised.length, 0);
      const backfilling = environments.some(({ needs_rebuild }) => needs_rebuild);
      const busyMs = this.pacing.noteLook(agent.id, taken, now);
      agent.next_look_at = new Date(now + (backfilling && !hasMore ? BACKFILL_PAUSE_MS : SHORTEST_PAUSE_MS));
      agent.busy_until = new Date(hasMore ? now : now + busyMs);
      agent.look_wanted_at = againAt === Infinity ? null : new Date(againAt);
      return true;
    });
    return looked ?? false;
  }

  async postpone(agentId: number): Promise<void> {
    await this.keeper.withLock(agentId, 'skip', async ({ agent, now }) => {
      agent.next_look_at = new Date(now + PAUSE_AFTER_FAILURE_MS);
    });
  }

  /** Gives the time when the environment needs another look even if nothing more arrives; Infinity for never. */
  private async lookAtEnvironment(
    lock: AgentLock,
    environment: AgentEnvironment,
    arrivals: Arrivals,
    wanted: boolean,
  ): Promise<number> {
    const { tx, agent, now, knownTo } = lock;
    const settings = settingsOf(agent);
    for (const cells of cellBatches(arrivals)) await this.summaries.add(tx, environment.id, cells, now);
    const newestBefore = environment.last_run_at?.getTime() ?? -Infinity;
    environment.runs += arrivals.newRuns;
    const { history, liveFrom } = splitArrivals(arrivals);
    noteTraffic(environment, arrivals);
    if (!settings.monitor || (arrivals.new.length + arrivals.revised.length === 0 && !wanted)) return Infinity;

    if (environment.needs_rebuild && history.length === 0) {
      environment.needs_rebuild = false;
      if (await this.backfill.rebuild(lock, environment)) return Infinity;
    }
    // The last hour of an import is not live traffic, and what ended in it is no news.
    const importing = history.length > 0 || environment.needs_rebuild;
    const seen = await this.watcher.show(lock, environment, arrivals, importing ? Infinity : liveFrom);
    const { too_late, state, look_again_at } = seen;
    const outOfOrder = too_late > 0 || state.withheld !== null;
    if (outOfOrder && history.some(({ started_at }) => started_at < newestBefore)) environment.needs_rebuild = true;
    if (environment.needs_rebuild) return now;
    if (knownTo === undefined) return look_again_at ?? Infinity;
    // The watch's clock stands at `knownTo`, and how fast that will move is not known.
    const waitMs = environment.backlog_found_at ? 0 : (look_again_at ?? Infinity) - knownTo;
    return now + Math.max(PAUSE_IN_BACKLOG_MS, waitMs);
  }
}
