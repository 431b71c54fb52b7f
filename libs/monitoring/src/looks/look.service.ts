import { MINUTE_MS, SECOND_MS, settingsOf, type StoredEpisode } from '@agentdrift/contracts';
import { intendedRelease, type Look } from '@agentdrift/engine';
import { type AgentEnvironment, ArrivalRepository, type Arrivals } from '@agentdrift/runs';
import { Injectable } from '@nestjs/common';
import { BaselineService } from '../baselines/baseline.service.js';
import { ReleaseRepository } from '../episodes/release.repository.js';
import { cellBatches } from '../summaries/cells.js';
import { SummaryRepository } from '../summaries/summary.repository.js';
import type { AgentLock } from '../watch/agent-lock.js';
import { judgeArrivals } from '../watch/decisions.js';
import { WatchService } from '../watch/watch.service.js';
import { Backfill } from './backfill.js';
import { Pacing } from './pacing.js';
import { splitArrivals, withTraffic } from './traffic.js';

const SHORTEST_PAUSE_MS = 100;
const PAUSE_AFTER_FAILURE_MS = 5 * SECOND_MS;
/** History is judged again once this long has passed without more of it arriving. */
const BACKFILL_PAUSE_MS = 1.5 * SECOND_MS;
/** A look that has the agent's runs only up to this long ago is working through a backlog. */
const BACKLOG_MS = 5 * SECOND_MS;
const PAUSE_IN_BACKLOG_MS = SECOND_MS;

interface Outcome {
  environment: AgentEnvironment;
  /** When it needs another look even if nothing more arrives, in Unix milliseconds; Infinity for never. */
  againAt: number;
}

function lookAgainAt({ now, knownTo }: AgentLock, environment: AgentEnvironment, { look_again_at }: Look): number {
  if (environment.needs_rebuild) return now;
  if (knownTo === undefined) return look_again_at ?? Infinity;
  // In a backlog the watch's clock stands at `knownTo`, and how fast that will move is not known.
  const waitMs = environment.backlog_found_at ? 0 : (look_again_at ?? Infinity) - knownTo;
  return now + Math.max(PAUSE_IN_BACKLOG_MS, waitMs);
}

/** One look at one agent, in one transaction: summarise the runs that have arrived, and advance each watch by them. */
@Injectable()
export class LookService {
  constructor(
    private readonly watches: WatchService,
    private readonly arrivals: ArrivalRepository,
    private readonly summaries: SummaryRepository,
    private readonly releases: ReleaseRepository,
    private readonly baselines: BaselineService,
    private readonly backfill: Backfill,
    private readonly pacing: Pacing,
  ) {}

  /** Gives false if the agent is gone, or another transaction holds its lock. */
  async look(agentId: number): Promise<boolean> {
    return (await this.watches.withLock(agentId, 'skip', (lock) => this.lookAtAgent(lock))) ?? false;
  }

  async postpone(agentId: number): Promise<void> {
    await this.watches.withLock(agentId, 'skip', (lock) =>
      this.watches.saveAgent(lock, [], { next_look_at: new Date(lock.now + PAUSE_AFTER_FAILURE_MS) }),
    );
  }

  private async lookAtAgent(held: AgentLock): Promise<true> {
    const { tx, agent, now } = held;
    const { arrivals, takenTo, hasMore } = await this.arrivals.take(tx, agent.id, held.environments);
    const lock = takenTo < now - BACKLOG_MS ? { ...held, knownTo: takenTo } : held;
    const requestedAt = agent.look_wanted_at?.getTime() ?? Infinity;
    const isRequested = requestedAt <= now;

    const outcomes: Outcome[] = [];
    for (const [index, environment] of lock.environments.entries())
      outcomes.push(await this.lookAtEnvironment(lock, environment, arrivals[index]!, isRequested));

    const environments = outcomes.map(({ environment }) => environment);
    const againAt = Math.min(isRequested ? Infinity : requestedAt, ...outcomes.map((outcome) => outcome.againAt));
    const awaitsHistory = !hasMore && environments.some(({ needs_rebuild }) => needs_rebuild);
    const runs = arrivals.reduce((sum, { newRuns, revised }) => sum + newRuns + revised.length, 0);
    const busyMs = this.pacing.noteLook(agent.id, runs, now);
    await this.watches.saveAgent(lock, environments, {
      next_look_at: new Date(now + (awaitsHistory ? BACKFILL_PAUSE_MS : SHORTEST_PAUSE_MS)),
      busy_until: new Date(hasMore ? now : now + busyMs),
      look_wanted_at: againAt === Infinity ? null : new Date(againAt),
    });
    return true;
  }

  private async lookAtEnvironment(
    lock: AgentLock,
    before: AgentEnvironment,
    arrivals: Arrivals,
    isRequested: boolean,
  ): Promise<Outcome> {
    for (const cells of cellBatches(arrivals)) await this.summaries.add(lock.tx, before.id, cells, lock.now);
    let environment = withTraffic(before, arrivals);
    const hasWork = isRequested || arrivals.new.length + arrivals.revised.length > 0;
    if (!hasWork || !settingsOf(lock.agent).monitor) return { environment, againAt: Infinity };

    const { history, liveFrom } = splitArrivals(arrivals);
    if (environment.needs_rebuild && history.length === 0) {
      environment = { ...environment, needs_rebuild: false };
      const rebuilt = await this.backfill.rebuild(lock, environment);
      if (rebuilt) return { environment: rebuilt, againAt: Infinity };
    }

    const watch = await this.watches.load(lock, environment);
    // The last hour of an import is not live traffic, so an episode that ended in it is no news.
    const decision = judgeArrivals(watch, arrivals, history.length > 0 ? Infinity : liveFrom);
    const saved = await this.watches.save(lock, watch, decision);

    environment = saved.environment;
    if (saved.open?.intended && (await this.hasSoaked(lock, saved.open)))
      ({ environment } = await this.baselines.accept(lock, environment, saved.open, 'an announced release'));
    const outOfOrder = decision.look.too_late > 0 || decision.look.state.withheld !== null;
    const newestBefore = before.last_run_at?.getTime() ?? -Infinity;
    if (outOfOrder && history.some(({ started_at }) => started_at < newestBefore))
      environment = { ...environment, needs_rebuild: true };
    return { environment, againAt: lookAgainAt(lock, environment, decision.look) };
  }

  /** Whether the episode of an announced release has lasted long enough to be accepted. */
  private async hasSoaked({ tx, agent, now, knownTo = now }: AgentLock, open: StoredEpisode): Promise<boolean> {
    const release = intendedRelease(open, await this.releases.current(agent.id, tx));
    return release !== undefined && knownTo - Date.parse(open.found_at) >= release.soak_minutes * MINUTE_MS;
  }
}
