import { inGroups, type MappedSpan, OTLP_SPANS } from '@agentdrift/contracts';
import { Bus, type Publisher } from '@agentdrift/platform';
import { LateScoreRepository } from '@agentdrift/runs';
import { groupByTrace, type MappedRequest } from '@agentdrift/traces';
import { Injectable } from '@nestjs/common';
import { TraceAdmission } from '../trace-admission.js';

/** The door for OpenTelemetry spans, from HTTP or from Kafka. */
@Injectable()
export class SpanIntake {
  constructor(
    private readonly admission: TraceAdmission,
    private readonly bus: Bus,
    private readonly lateScores: LateScoreRepository,
  ) {}

  /**
   * Resolves once the spans and scores are durable. A large export is published in `parts`, of whole traces, so that it
   * is never all in memory a second time. It empties the list of spans.
   */
  async accept(
    projectId: number,
    { spans, scores }: Pick<MappedRequest, 'spans' | 'scores'>,
    parts = 1,
    publisher: Publisher = this.bus,
  ): Promise<void> {
    await this.admission.redactSpans(projectId, spans);
    const most = spans.length / parts;
    const byTrace = (): MappedSpan[][] => [...groupByTrace(spans.splice(0)).values()];
    const groups = parts > 1 ? inGroups(byTrace(), most, ({ length }) => length) : [[spans.splice(0)]];
    for (const traces of groups) await publisher.publish(OTLP_SPANS, projectId, traces.splice(0).flat());
    await this.lateScores.attach(projectId, scores);
  }
}
