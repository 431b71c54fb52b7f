import { FINGERPRINTS, type ReceivedRun, type Trace } from '@agentdrift/contracts';
import { Bus } from '@agentdrift/platform';
import { PrivacyRepository } from '@agentdrift/privacy';
import { BlockRepository } from '@agentdrift/runs';
import { fingerprintTrace, statedStart } from '@agentdrift/traces';
import { Injectable } from '@nestjs/common';

export interface ReceivedTrace {
  trace: Trace;
  /** When it came through the door, in Unix milliseconds. */
  receivedAt: number;
  revision: number;
  counted: boolean;
}

export type ReadRun = Omit<ReceivedRun, 'block_id'>;

const MICROSECOND_MS = 0.001;

/** Runs that are filed at their arrival keep the order that they were sent in. */
export const asReceived = (traces: readonly Trace[], doorTimeOf: (trace: Trace) => number): ReceivedTrace[] =>
  traces.map((trace, index) => ({
    trace,
    receivedAt: doorTimeOf(trace) + index * MICROSECOND_MS,
    revision: 0,
    counted: !trace.incomplete,
  }));

@Injectable()
export class Fingerprinter {
  /** Is shown the traces before their bodies are stored. It must not wait for anything. */
  onTraces?: (projectId: number, received: readonly ReceivedTrace[]) => void;

  constructor(
    private readonly blocks: BlockRepository,
    private readonly privacy: PrivacyRepository,
    private readonly bus: Bus,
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
    this.onTraces?.(projectId, received);
    return received.map(({ trace, receivedAt, revision, counted }) => {
      const fingerprint = fingerprintTrace(trace, receivedAt);
      const stated_start = fingerprint.started_at === receivedAt ? statedStart(trace) : undefined;
      return { fingerprint, revision, counted, received_at: Math.floor(receivedAt), stated_start };
    });
  }

  /** For runs whose bodies are stored in these blocks. It empties the list. */
  publish(projectId: number, runs: ReadRun[], blockIds: readonly number[]): Promise<void> {
    const placed = runs.splice(0).map((run, at) => Object.assign(run, { block_id: blockIds[at]! }));
    return this.bus.publish(FINGERPRINTS, projectId, placed);
  }
}
