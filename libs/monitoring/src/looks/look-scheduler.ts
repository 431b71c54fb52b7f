import { SECOND_MS, VERDICTS } from '@agentdrift/contracts';
import { log, type Loop, Loops, OutboxRelay } from '@agentdrift/platform';
import { AgentRepository, ArrivalRepository } from '@agentdrift/runs';
import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { LookService } from './look.service.js';
import { Pacing } from './pacing.js';

const POLL_MS = 200;
/** A round ends early, so that a quiet agent does not wait behind a long list of busy ones. */
const ROUND = { agents: 500, ms: 500 };
const LOOKS_AT_ONCE = 2;
const COMPACT_EVERY_MS = 5000;

/** Gives agents their looks. Replicas share the work through the agents' locks, and keep nothing in memory. */
@Injectable()
export class LookScheduler implements OnApplicationBootstrap {
  /** Loops that each take agents from the round by themselves, so that a long look holds up no other. */
  private lanes: Loop[] = [];
  /** The agents that were due at the last poll, and have not been taken yet. */
  private round: number[] = [];
  private readonly underWay = new Set<number>();
  private lastRoundAt = 0;
  private lookedSinceCompacting = false;

  constructor(
    private readonly agents: AgentRepository,
    private readonly arrivals: ArrivalRepository,
    private readonly looks: LookService,
    private readonly pacing: Pacing,
    private readonly loops: Loops,
    private readonly relay: OutboxRelay,
  ) {}

  onApplicationBootstrap(): void {
    this.relay.start(VERDICTS);
    this.lanes = Array.from({ length: LOOKS_AT_ONCE }, (_, lane) =>
      this.loops.start('looking at agents', POLL_MS, () => this.lookAtNext(lane)),
    );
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
    if (Date.now() - this.lastRoundAt > POLL_MS / 4) this.wake();
  }

  /** Polls now: arrivals that were waiting for slower partitions may have been released. */
  wake(): void {
    for (const lane of this.lanes) lane.wake();
  }

  /** Says whether to go on at once. */
  private async lookAtNext(lane: number): Promise<boolean> {
    if (this.round.length === 0 || Date.now() > this.lastRoundAt + ROUND.ms) {
      // While nothing is under way, it is enough that one lane polls.
      if (lane > 0 && this.underWay.size === 0) return false;
      await this.beginRound();
      if (lane === 0 && this.round.length > 1) for (const other of this.lanes.slice(1)) other.wake();
    }
    const id = this.round.shift();
    if (id === undefined) return false;
    this.underWay.add(id);
    const looked = await this.lookAt(id).finally(() => this.underWay.delete(id));
    this.lookedSinceCompacting ||= looked;
    return looked || this.round.length > 0;
  }

  private async beginRound(): Promise<void> {
    this.lastRoundAt = Date.now();
    const due = await this.agents.due(ROUND.agents, this.pacing.busyPauseMs);
    this.round = due.filter((id) => !this.underWay.has(id));
  }

  /** One agent's failure holds up no other. */
  private async lookAt(id: number): Promise<boolean> {
    try {
      return await this.looks.look(id);
    } catch (error) {
      log.error({ err: error, agent_id: id }, 'a look failed, and will be tried again');
      await this.looks.postpone(id);
      return false;
    }
  }
}
