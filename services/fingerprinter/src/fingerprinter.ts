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

  /** Stores the bodies, then publishes the fingerprints: also those seen before, since an earlier try may have stopped between the two. */
  async process(projectId: number, delivered: readonly ReceivedTrace[]): Promise<void> {
    const { tombstones } = await this.privacy.of(projectId);
    const received = delivered.filter(({ trace, receivedAt }) => !tombstones.covers(trace, receivedAt));
    const blockIds = await this.blocks.store(
      projectId,
      received.map(({ trace }) => trace),
    );
    await this.publish(projectId, received, blockIds);
  }

  /** For traces whose bodies are stored in these blocks. */
  async publish(projectId: number, received: readonly ReceivedTrace[], blockIds: readonly number[]): Promise<void> {
    const runs = received.map(({ trace, receivedAt, revision, counted }, index): FingerprintedRun => ({
      fingerprint: fingerprintTrace(trace, receivedAt),
      block_id: blockIds[index]!,
      revision,
      counted,
    }));
    this.capture.offer(projectId, received);
    await this.bus.publish(FINGERPRINTS, projectId, runs);
  }
}
