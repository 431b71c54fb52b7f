import { inGroups, type MappedSpan, OTLP_SPANS } from '@agentdrift/contracts';
import { Bus, type Publisher } from '@agentdrift/platform';
import { LateScoreRepository } from '@agentdrift/runs';
import { groupByTrace, type MappedRequest } from '@agentdrift/traces';
import { Injectable } from '@nestjs/common';
import { TraceAdmission } from '../trace-admission.js';

function inParts(spans: MappedSpan[], parts: number): MappedSpan[][] {
  if (parts <= 1) return [spans];
  const traces = [...groupByTrace(spans).values()];
  return inGroups(traces, spans.length / parts, ({ length }) => length).map((some) => some.flat());
}

/** Redacts and publishes OpenTelemetry spans, whether they came by HTTP or from a Kafka producer. */
@Injectable()
export class SpanIntake {
  constructor(
    private readonly admission: TraceAdmission,
    private readonly bus: Bus,
    private readonly lateScores: LateScoreRepository,
  ) {}

  /**
   * Resolves once the spans and scores are durable. A large export is published in `parts`, of whole traces, so that it
   * is never all in memory a second time.
   */
  async accept(
    projectId: number,
    { spans, scores }: Pick<MappedRequest, 'spans' | 'scores'>,
    parts = 1,
    publisher: Publisher = this.bus,
  ): Promise<void> {
    await this.admission.redactSpans(projectId, spans);
    for (const part of inParts(spans, parts)) await publisher.publish(OTLP_SPANS, projectId, part);
    await this.lateScores.attach(projectId, scores);
  }
}
