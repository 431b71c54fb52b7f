import { type IngestResult, RAW_TRACES } from '@agentdrift/contracts';
import { log, Problem, type Publisher } from '@agentdrift/platform';
import type { SentTraces } from '@agentdrift/traces';
import { Injectable } from '@nestjs/common';
import { CarefulPublisher } from '../dead-letters/careful-publisher.js';
import { TraceAdmission } from '../trace-admission.js';

@Injectable()
export class Intake {
  constructor(
    private readonly admission: TraceAdmission,
    private readonly publisher: CarefulPublisher,
  ) {}

  /** Resolves once the accepted traces are durable. */
  async accept(projectId: number, slices: SentTraces['slices']): Promise<IngestResult> {
    const result: IngestResult = { accepted: 0, rejected: [] };
    try {
      for (const slice of slices) {
        const { accepted, rejected } = await this.publisher.withSecondTry((publisher) =>
          this.publish(projectId, slice, publisher),
        );
        const before = result.accepted + result.rejected.length;
        for (const rejection of rejected) result.rejected.push({ ...rejection, index: before + rejection.index });
        result.accepted += accepted;
      }
      return result;
    } catch (error) {
      log.error({ err: error }, 'traces could not be made durable');
      throw new Problem(503, 'The traces could not be stored. Send them again: a run counts once.');
    }
  }

  private async publish(projectId: number, slice: () => unknown[], publisher: Publisher): Promise<IngestResult> {
    const { traces, rejected } = await this.admission.admit(projectId, slice());
    const accepted = traces.length;
    await publisher.publish(RAW_TRACES, projectId, traces);
    return { accepted, rejected };
  }
}
