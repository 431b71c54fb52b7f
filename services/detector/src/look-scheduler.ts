import { SECOND_MS, VERDICTS } from '@agentdrift/contracts';
import { log, type Loop, Loops, OutboxRelay } from '@agentdrift/runtime';
import { AgentRepository, ArrivalRepository } from '@agentdrift/store';
import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { Looker } from './looker.js';
import { Pacing } from './pacing.js';

const POLL_MS = 200;
/** A round ends early, so that a quiet agent does not wait behind a long list of busy ones. */
const ROUND = { agents: 500, ms: 500 };
const LOOKS_AT_ONCE = 2;
const COMPACT_EVERY_MS = 5000;

/** Gives agents their looks. Replicas share the work through the agents' locks, and keep nothing in memory. */
@Injectable()
export class LookScheduler implements OnApplicationBootstrap {
  private looking: Loop | undefined;
  private lastRoundAt = 0;
  private lookedSinceCompacting = false;

  constructor(
    private readonly agents: AgentRepository,
    private readonly arrivals: ArrivalRepository,
    private readonly looker: Looker,
    private readonly pacing: Pacing,
    private readonly loops: Loops,
    private readonly relay: OutboxRelay,
  ) {}

  onApplicationBootstrap(): void {
    this.relay.start(VERDICTS);
    this.looking = this.loops.start('looking at agents', POLL_MS, () => this.round());
    let before = performance.eventLoopUtilization();
    this.loops.start('measuring load', SECOND_MS, async () => {
      this.pacing.noteLoad(performance.eventLoopUtilization(before).utilization);
      before = performance.eventLoopUtilization();
      return false;
    });
    this.loops.start('compacting arrivals', COMPACT_EVERY_MS, async () => {
      if (this.lookedSinceCompacting) await this.arrivals.compact();
      return (this.lookedSinceCompacting = false);
    });
  }

  /** Spares a quiet installation the wait for the next poll. A busy one is polling often enough. */
  runsArrived(): void {
    if (Date.now() - this.lastRoundAt > POLL_MS / 4) this.looking?.wake();
  }

  /** For arrivals that were held, and no longer are. */
  wake(): void {
    this.looking?.wake();
  }

  /** Says whether any agent was looked at. */
  private async round(): Promise<boolean> {
    this.lastRoundAt = Date.now();
    const due = await this.agents.due(ROUND.agents, this.pacing.busyPauseMs);
    const endsAt = Date.now() + ROUND.ms;
    let looked = false;
    const work = async (): Promise<void> => {
      while (due.length > 0 && Date.now() < endsAt) looked = (await this.lookAt(due.shift()!)) || looked;
    };
    await Promise.all(Array.from({ length: LOOKS_AT_ONCE }, work));
    this.lookedSinceCompacting ||= looked;
    return looked;
  }

  /** One agent's failure holds up no other. */
  private async lookAt(id: number): Promise<boolean> {
    try {
      return await this.looker.look(id);
    } catch (error) {
      log.error({ err: error, agent_id: id }, 'a look failed, and will be tried again');
      await this.looker.postpone(id);
      return false;
    }
  }
}
