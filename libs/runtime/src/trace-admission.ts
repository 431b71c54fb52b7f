import type { Rejection, Trace } from '@agentdrift/contracts';
import { AgentDirectory, TOO_MANY_AGENTS } from '@agentdrift/store';
import { claimedRunId, decodeTrace, TraceError } from '@agentdrift/traces';
import { Injectable } from '@nestjs/common';
import { METRICS } from './operations/metrics.js';

/** The door that every trace passes once, whichever way it came in. */
@Injectable()
export class TraceAdmission {
  constructor(private readonly agents: AgentDirectory) {}

  async admit(projectId: number, values: readonly unknown[]): Promise<{ traces: Trace[]; rejected: Rejection[] }> {
    const decoded = values.map(decodeTrace);
    const names = new Set<string>();
    for (const trace of decoded) if (!(trace instanceof TraceError)) names.add(trace.agent);
    const agents = await this.agents.admit(projectId, names);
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
}
