import { FINGERPRINTS, type ReceivedRun, type Trace } from '@agentdrift/contracts';
import { Bus } from '@agentdrift/platform';
import { PrivacyRepository } from '@agentdrift/privacy';
import { BlockRepository } from '@agentdrift/runs';
import { fingerprintTrace, statedStart } from '@agentdrift/traces';
import { Injectable } from '@nestjs/common';

export interface ReceivedTrace {
  trace: Trace;
  /** When it was ingested, in Unix milliseconds. */
  receivedAt: number;
  revision: number;
  counted: boolean;
}

export type ReadRun = Omit<ReceivedRun, 'block_id'>;

const MICROSECOND_MS = 0.001;

/** Each is a microsecond after the last, so that runs with no start time of their own keep the order they were sent in. */
export const asReceived = (traces: readonly Trace[], receivedAtOf: (trace: Trace) => number): ReceivedTrace[] =>
  traces.map((trace, index) => ({
    trace,
    receivedAt: receivedAtOf(trace) + index * MICROSECOND_MS,
    revision: 0,
    counted: !trace.incomplete,
  }));

@Injectable()
export class Fingerprinter {
  /** Called with the traces before their bodies are stored. It must not wait for anything. */
  onTraces?: (projectId: number, received: readonly ReceivedTrace[]) => void;

  constructor(
    private readonly blocks: BlockRepository,
    private readonly privacy: PrivacyRepository,
    private readonly bus: Bus,
  ) {}

  /**
   * Stores the bodies, then publishes the fingerprints: also those seen before, since an earlier try may have stopped
   * between the two.
   */
  async process(projectId: number, received: readonly ReceivedTrace[]): Promise<void> {
    const { tombstones } = await this.privacy.of(projectId);
    const unerased = received.filter(({ trace, receivedAt }) => !tombstones.covers(trace, receivedAt));
    const runs = this.read(projectId, unerased);
    const blockIds = await this.blocks.store(
      projectId,
      unerased.map(({ trace }) => trace),
    );
    await this.publish(projectId, runs, blockIds);
  }

  /** Takes all that is needed of the traces but their bodies: their fingerprints, and a sample of their model calls. */
  read(projectId: number, received: readonly ReceivedTrace[]): ReadRun[] {
    this.onTraces?.(projectId, received);
    return received.map(({ trace, receivedAt, revision, counted }) => {
      const fingerprint = fingerprintTrace(trace, receivedAt);
      const stated_start = fingerprint.started_at === receivedAt ? statedStart(trace) : undefined;
      return { fingerprint, revision, counted, received_at: Math.floor(receivedAt), stated_start };
    });
  }

  /** `blockIds` has the block of each run's body. */
  publish(projectId: number, runs: readonly ReadRun[], blockIds: readonly number[]): Promise<void> {
    const placed = runs.map((run, at) => ({ ...run, block_id: blockIds[at]! }));
    return this.bus.publish(FINGERPRINTS, projectId, placed);
  }
}
