import { OTLP_SPANS } from '@agentdrift/contracts';
import { LateScoreRepository } from '@agentdrift/store';
import type { MappedRequest } from '@agentdrift/traces';
import { Injectable } from '@nestjs/common';
import { Bus } from '../bus/bus.js';
import { TraceAdmission } from '../trace-admission.js';

/** The door for OpenTelemetry spans, from HTTP or from Kafka. */
@Injectable()
export class SpanIntake {
  constructor(
    private readonly admission: TraceAdmission,
    private readonly bus: Bus,
    private readonly lateScores: LateScoreRepository,
  ) {}

  /** Resolves once the spans and scores are durable. */
  async accept(projectId: number, { spans, scores }: Pick<MappedRequest, 'spans' | 'scores'>): Promise<void> {
    await this.admission.redactSpans(projectId, spans);
    await this.bus.publish(OTLP_SPANS, projectId, spans);
    await this.lateScores.attach(projectId, scores);
  }
}
