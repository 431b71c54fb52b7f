import { OTLP_SPANS } from '@agentdrift/contracts';
import { Bus, type Publisher } from '@agentdrift/platform';
import { LateScoreRepository } from '@agentdrift/runs';
import type { MappedRequest } from '@agentdrift/traces';
import { Injectable } from '@nestjs/common';
import { TraceAdmission } from '../trace-admission.js';

/** Redacts and publishes OpenTelemetry spans, whether they came by HTTP or from a Kafka producer. */
@Injectable()
export class SpanIntake {
  constructor(
    private readonly admission: TraceAdmission,
    private readonly bus: Bus,
    private readonly lateScores: LateScoreRepository,
  ) {}

  /** Resolves once the spans and scores are durable. */
  async accept(
    projectId: number,
    { spans, scores }: Pick<MappedRequest, 'spans' | 'scores'>,
    publisher: Publisher = this.bus,
  ): Promise<void> {
    await this.admission.redactSpans(projectId, spans);
    await publisher.publish(OTLP_SPANS, projectId, spans);
    await this.lateScores.attach(projectId, scores);
  }
}
