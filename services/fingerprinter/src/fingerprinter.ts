import { type FingerprintedRun, FINGERPRINTS, type Trace } from '@agentdrift/contracts';
import { Bus } from '@agentdrift/runtime';
import { BlockRepository, PrivacyRepository } from '@agentdrift/store';
import { fingerprintTrace } from '@agentdrift/traces';
import { Injectable } from '@nestjs/common';
import { SessionCapture } from './session-capture.js';

export interface ReceivedTrace {
  trace: Trace;
  /** Unix milliseconds. */
  receivedAt: number;
  revision: number;
  counted: boolean;
}

export type ReadRun = Omit<FingerprintedRun, 'block_id'>;

const MICROSECOND_MS = 0.001;

/** Runs that are filed at their arrival keep the order that they were sent in. */
export const asReceived = (traces: readonly Trace[], sentAt: number): ReceivedTrace[] =>
  traces.map((trace, index) => ({
    trace,
    receivedAt: sentAt + index * MICROSECOND_MS,
    revision: 0,
    counted: !trace.incomplete,
  }));

@Injectable()
export class Fingerprinter {
  constructor(
    private readonly blocks: BlockRepository,
    private readonly privacy: PrivacyRepository,
    private readonly bus: Bus,
    private readonly capture: SessionCapture,
  ) {}

  /**
   * Stores the bodies, then publishes the fingerprints: also those seen before, since an earlier try may have stopped
   * between the two. It empties the list.
   */
  async process(projectId: number, received: ReceivedTrace[]): Promise<void> {
    const { tombstones } = await this.privacy.of(projectId);
    received = received.splice(0).filter(({ trace, receivedAt }) => !tombstones.covers(trace, receivedAt));
    const runs = this.read(projectId, received);
    const blockIds = await this.blocks.store(
      projectId,
      received.splice(0).map(({ trace }) => trace),
    );
    await this.publish(projectId, runs, blockIds);
  }

  /** Takes all that is needed of the traces but their bodies: their fingerprints, and a sample of their model calls. */
  read(projectId: number, received: readonly ReceivedTrace[]): ReadRun[] {
    this.capture.offer(projectId, received);
    return received.map(({ trace, receivedAt, revision, counted }) => ({
      fingerprint: fingerprintTrace(trace, receivedAt),
      revision,
      counted,
    }));
  }

  /** For runs whose bodies are stored in these blocks. It empties the list. */
  publish(projectId: number, runs: ReadRun[], blockIds: readonly number[]): Promise<void> {
    const placed = runs
      .splice(0)
      .map(({ fingerprint, revision, counted }, at) => ({ fingerprint, block_id: blockIds[at]!, revision, counted }));
    return this.bus.publish(FINGERPRINTS, projectId, placed);
  }
}
