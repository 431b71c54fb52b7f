import { setImmediate as nextTurn } from 'node:timers/promises';
import type { MappedSpan, Rejection, Trace } from '@agentdrift/contracts';
import { METRICS } from '@agentdrift/platform';
import { PrivacyRepository } from '@agentdrift/privacy';
import { AgentDirectory, TOO_MANY_AGENTS } from '@agentdrift/runs';
import { claimedRunId, decodeTrace, groupByTrace, TraceError } from '@agentdrift/traces';
import { Injectable } from '@nestjs/common';

const TURN_MS = 10;
const ERASED = 'this run has been erased, or belongs to something that is being erased';

/** Large traces and a project's own patterns take long, so other projects' requests get their turns in between. */
async function inTurns<Item>(items: readonly Item[], work: (item: Item) => void): Promise<void> {
  let turnEnd = performance.now() + TURN_MS;
  for (const item of items) {
    work(item);
    if (performance.now() < turnEnd) continue;
    await nextTurn();
    turnEnd = performance.now() + TURN_MS;
  }
}

/** Validates and redacts every trace and span, whichever way it came in. Only redacted text goes on from here. */
@Injectable()
export class TraceAdmission {
  constructor(
    private readonly agents: AgentDirectory,
    private readonly privacy: PrivacyRepository,
  ) {}

  async admit(
    projectId: number,
    values: readonly unknown[],
    receivedAt = Date.now(),
  ): Promise<{ traces: Trace[]; rejected: Rejection[] }> {
    const { redactor, tombstones } = await this.privacy.of(projectId);
    const decoded: (Trace | TraceError)[] = [];
    await inTurns(values, (value) => {
      const trace = decodeTrace(value);
      if (trace instanceof TraceError) decoded.push(trace);
      else decoded.push(tombstones.covers(trace, receivedAt) ? new TraceError(null, ERASED) : redactor.trace(trace));
    });
    const names = new Set<string>();
    for (const trace of decoded) if (!(trace instanceof TraceError)) names.add(trace.agent);
    const agents = await this.agents.findOrCreate(projectId, names);
    const traces: Trace[] = [];
    const rejected: Rejection[] = [];
    decoded.forEach((trace, index) => {
      const outcome =
        trace instanceof TraceError || agents.has(trace.agent) ? trace : new TraceError('agent', TOO_MANY_AGENTS);
      if (!(outcome instanceof TraceError)) traces.push(outcome);
      else rejected.push({ index, run_id: claimedRunId(values[index]), field: outcome.field, reason: outcome.message });
    });
    METRICS.refusedTraces.inc(rejected.length);
    return { traces, rejected };
  }

  /** Works in place. */
  async redactSpans(projectId: number, spans: readonly MappedSpan[]): Promise<void> {
    const { redactor } = await this.privacy.of(projectId);
    await inTurns(spans, (span) => redactor.mappedSpan(span));
  }

  /** Leaves out every span of a trace that has been erased. */
  async unerasedSpans(projectId: number, spans: MappedSpan[], receivedAt: number): Promise<MappedSpan[]> {
    const { tombstones } = await this.privacy.of(projectId);
    if (tombstones.isEmpty) return spans;
    const traces = groupByTrace(spans);
    for (const traceId of await this.privacy.erasedTraces(projectId, [...traces.keys()])) traces.delete(traceId);
    return [...traces.values()].filter((own) => !tombstones.coversSpans(own, receivedAt)).flat();
  }
}
