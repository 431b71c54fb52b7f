import { type IngestResult, RAW_TRACES } from '@agentdrift/contracts';
import { Bus, log, Problem, TraceAdmission } from '@agentdrift/runtime';
import { Injectable } from '@nestjs/common';

@Injectable()
export class Intake {
  constructor(
    private readonly admission: TraceAdmission,
    private readonly bus: Bus,
  ) {}

  /** Resolves once the accepted traces are durable. It empties the list. */
  async accept(projectId: number, values: unknown[]): Promise<IngestResult> {
    try {
      const { traces, rejected } = await this.admission.admit(projectId, values.splice(0));
      const accepted = traces.length;
      await this.bus.publish(RAW_TRACES, projectId, traces);
      return { accepted, rejected };
    } catch (error) {
      log.error({ err: error }, 'traces could not be made durable');
      throw new Problem(503, 'The traces could not be stored. Send them again: a run counts once.');
    }
  }
}
