import { type IngestResult, RAW_TRACES } from '@agentdrift/contracts';
import { Bus, log, Problem, TraceAdmission } from '@agentdrift/runtime';
import type { SentTraces } from '@agentdrift/traces';
import { Injectable } from '@nestjs/common';

@Injectable()
export class Intake {
  constructor(
    private readonly admission: TraceAdmission,
    private readonly bus: Bus,
  ) {}

  /** Resolves once the accepted traces are durable. */
  async accept(projectId: number, slices: SentTraces['slices']): Promise<IngestResult> {
    const result: IngestResult = { accepted: 0, rejected: [] };
    try {
      for (const slice of slices) {
        const { traces, rejected } = await this.admission.admit(projectId, slice());
        const before = result.accepted + result.rejected.length;
        for (const rejection of rejected) result.rejected.push({ ...rejection, index: before + rejection.index });
        result.accepted += traces.length;
        await this.bus.publish(RAW_TRACES, projectId, traces);
      }
      return result;
    } catch (error) {
      log.error({ err: error }, 'traces could not be made durable');
      throw new Problem(503, 'The traces could not be stored. Send them again: a run counts once.');
    }
  }
}
