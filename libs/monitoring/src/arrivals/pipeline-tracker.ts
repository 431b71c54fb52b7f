import { setTimeout as sleep } from 'node:timers/promises';
import {
  FINGERPRINTS,
  HOUR_MS,
  OTLP_SPANS,
  RAW_TRACES,
  SECOND_MS,
  type ServiceName,
  type Topic,
} from '@agentdrift/contracts';
import { OtlpTraceRepository } from '@agentdrift/intake';
import { answerWithin, Bus, Config, type Loop, Loops, type Offsets } from '@agentdrift/platform';
import { type NewRun, PipelineRepository } from '@agentdrift/runs';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import { LookScheduler } from '../looks/look-scheduler.js';
import { AssemblyWatermark } from './assembly-watermark.js';
import { Watermark } from './watermark.js';

const IDLE_POLL_MS = SECOND_MS;
/** While runs wait for the watermark, the pause between polls is this share of its lag, within these bounds. */
const BUSY_POLL = { share: 0.5, leastMs: 10, mostMs: 250 };
/** Allows for a message's time in flight, and for clocks that differ between the services. */
const SLACK_MS = 5 * SECOND_MS;
/**
 * A Kafka producer sets its message's time, and may have been unable to send it for a while. A time further back than
 * this is taken to be that of an event in history.
 */
const LONGEST_PRODUCER_DELAY_MS = 2 * HOUR_MS;

/** Tracks the time before which all that ingest received has been stored, and keeps it in Postgres. Every replica does. */
@Injectable()
export class PipelineTracker implements OnModuleInit {
  private readonly raw = new Watermark();
  private readonly otlp = new Watermark();
  private readonly assembly = new AssemblyWatermark(() => this.otlpTraces.nextDueAt());
  private readonly fingerprints = new Watermark();
  private polling: Loop | undefined;
  private readTo = 0;
  private lastStoredAt = 0;

  constructor(
    private readonly config: Config,
    private readonly bus: Bus,
    private readonly loops: Loops,
    private readonly otlpTraces: OtlpTraceRepository,
    private readonly pipeline: PipelineRepository,
    private readonly scheduler: LookScheduler,
  ) {}

  async onModuleInit(): Promise<void> {
    if (!this.config.cluster) return this.pipeline.markDirect();
    this.polling = this.loops.start('following the pipeline', IDLE_POLL_MS, () => this.poll());
  }

  /** When a run counts as received, given the time in its message, and what the pipeline must pass before it is judged. */
  arrivalTimes(stated: number): Pick<NewRun, 'received_at' | 'heldUntil'> {
    const now = Date.now();
    const receivedAt = Math.min(stated, now);
    if (receivedAt >= this.readTo - SLACK_MS) return { received_at: receivedAt, heldUntil: receivedAt };
    // The pipeline has read past that time, so the message was written later than it says: at some time up to now.
    return {
      received_at: receivedAt < this.readTo - LONGEST_PRODUCER_DELAY_MS ? this.readTo : receivedAt,
      heldUntil: now,
    };
  }

  runsStored(): void {
    this.lastStoredAt = Date.now();
    this.polling?.wake();
  }

  /** Each topic's offsets are fetched after those of the topic before it, whose consumer writes to it. */
  private async poll(): Promise<boolean> {
    const { raw, otlp, assembly, fingerprints } = this;
    const now = Date.now();
    raw.advance(now, await this.offsets('fingerprinter', RAW_TRACES), now);
    otlp.advance(raw.readTo, await this.offsets('fingerprinter', OTLP_SPANS), now);
    fingerprints.advance(await assembly.advance(otlp.readTo, now), await this.offsets('detector', FINGERPRINTS), now);
    const before = this.readTo;
    this.readTo = await this.pipeline.advance(
      fingerprints.readTo,
      Math.min(raw.movedAt, otlp.movedAt, fingerprints.movedAt),
    );
    if (before < this.readTo && before <= this.lastStoredAt) this.scheduler.wake();
    if (this.readTo > this.lastStoredAt) return false;
    await sleep(Math.min(BUSY_POLL.mostMs, Math.max(BUSY_POLL.leastMs, BUSY_POLL.share * (now - this.readTo))));
    return true;
  }

  private offsets(service: ServiceName, topic: Topic<never>): Promise<Offsets> {
    return answerWithin(this.config.patienceMs, this.bus.offsets(service, topic));
  }
}
