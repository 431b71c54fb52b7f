import type { MappedSpan, SentTrace, Trace } from '@agentdrift/contracts';
import { Config, DeadLetters, TraceAdmission } from '@agentdrift/runtime';
import { BlockRepository, type OtlpTrace, OtlpTraceRepository, type Wait } from '@agentdrift/store';
import { type Assembly, assembleTrace, groupByTrace } from '@agentdrift/traces';
import { Injectable } from '@nestjs/common';
import { asReceived, Fingerprinter } from './fingerprinter.js';

/** An exporter sends every five seconds, so a span that ended with its run is at most one batch behind. */
const GAP_WAIT_SECONDS = 6;
/** A span may seem to start a little after its child, on clocks that are read in different ways. */
const CLOCK_ALLOWANCE_US = 1_000_000;
/** Puts every revision of an incomplete run below every revision of a complete one. */
const INCOMPLETE_REVISIONS = -(2 ** 30);

interface ReadyTrace {
  runs: SentTrace[];
  deliveries: number;
}

/**
 * Turns OTLP spans into runs. Every delivery is stored before anything is decided, and a run's revision is the number
 * of deliveries that it was built from; so replicas need no lock, and any step can be repeated.
 */
@Injectable()
export class RunAssembler {
  private readonly timeoutSeconds: number;

  constructor(
    { settings }: Config,
    private readonly blocks: BlockRepository,
    private readonly traces: OtlpTraceRepository,
    private readonly admission: TraceAdmission,
    private readonly fingerprinter: Fingerprinter,
    private readonly deadLetters: DeadLetters,
  ) {
    this.timeoutSeconds = settings.AGENTDRIFT_OTLP_TIMEOUT_SECONDS;
  }

  async add(projectId: number, spans: readonly MappedSpan[]): Promise<void> {
    const delivered = groupByTrace(spans);
    const alone = new Map([...delivered].map(([traceId, own]) => [traceId, assembleTrace(own)]));
    const sole = await this.soleRuns(projectId, alone);
    const blockIds = await this.blocks.storeSpans(
      projectId,
      new Map([...delivered].map(([traceId, own]) => [traceId, { spans: own, run: sole.get(traceId) }])),
    );
    const deliveries = [...alone].map(([traceId, assembly]) => ({
      traceId,
      blockId: blockIds.get(traceId)!,
      wait: this.waitFor(assembly),
    }));
    const known = await this.traces.append(projectId, deliveries, this.timeoutSeconds);
    for (const { traceId } of known) {
      alone.delete(traceId);
      sole.delete(traceId);
    }
    await this.fingerprinter.publish(
      projectId,
      asReceived([...sole.values()], Date.now()),
      [...sole.keys()].map((traceId) => blockIds.get(traceId)!),
    );
    const otherWhole = [...alone].filter(([traceId, { state }]) => state === 'whole' && !sole.has(traceId));
    await this.publish(
      projectId,
      otherWhole.map(([, { runs }]) => ({ runs, deliveries: 1 })),
    );
    // What an open trace lacks began before its steps did, so later spans are no reason to read it all again.
    const mayBeWhole = known.filter(({ traceId, openSince }) =>
      delivered.get(traceId)!.some(({ start }) => openSince === null || start <= openSince + CLOCK_ALLOWANCE_US),
    );
    await this.reassemble(projectId, mayBeWhole, (assembly) => this.waitFor(assembly));
  }

  /** Publishes the traces as they are, whatever they lack. */
  close(projectId: number, traces: readonly OtlpTrace[]): Promise<void> {
    return this.reassemble(projectId, traces, () => undefined);
  }

  /** The traces that come whole as one run, by id. Their text is written once, as both the run and its spans. */
  private async soleRuns(projectId: number, assemblies: Map<string, Assembly>): Promise<Map<string, Trace>> {
    // With no model call, it is most likely the root of spans that came before, and may not know its agent's name.
    const runs = [...assemblies.values()].flatMap(({ state, runs }) =>
      state === 'whole' && runs.length === 1 && runs[0]!.spans!.some(({ type }) => type === 'llm') ? runs : [],
    );
    const { traces } = await this.admission.admit(projectId, runs);
    return new Map(traces.map((trace) => [trace.run_id, trace]));
  }

  private waitFor({ state, openSince }: Assembly): Wait | undefined {
    if (state === 'whole') return undefined;
    return { openSince, seconds: Math.min(this.timeoutSeconds, state === 'open' ? Infinity : GAP_WAIT_SECONDS) };
  }

  private async reassemble(
    projectId: number,
    traces: readonly OtlpTrace[],
    waitFor: (assembly: Assembly) => Wait | undefined,
  ): Promise<void> {
    if (traces.length === 0) return;
    const stored = await this.blocks.readSpans(projectId, traces);
    const assembled = traces.map((trace) => {
      const assembly = assembleTrace(stored.get(trace.traceId) ?? []);
      return { ...trace, runs: assembly.runs, deliveries: trace.blockIds.length, wait: waitFor(assembly) };
    });
    await this.publish(
      projectId,
      assembled.filter(({ wait }) => !wait),
    );
    await this.traces.settle(projectId, assembled);
  }

  private async publish(projectId: number, ready: readonly ReadyTrace[]): Promise<void> {
    const runs = ready.flatMap((trace) => trace.runs);
    if (runs.length === 0) return;
    const revisions = new Map(ready.flatMap((trace) => trace.runs.map(({ run_id }) => [run_id, trace.deliveries - 1])));
    const { traces, rejected } = await this.admission.admit(projectId, runs);
    for (const { index, run_id, reason } of rejected) {
      const value = Buffer.from(JSON.stringify(runs[index]));
      await this.deadLetters.keep(projectId, { origin: `OTLP run ${run_id}`, sentAt: 0, headers: {}, value }, reason);
    }
    const receivedAt = Date.now();
    await this.fingerprinter.process(
      projectId,
      traces.map((trace) => ({
        trace,
        receivedAt,
        revision: revisions.get(trace.run_id)! + (trace.incomplete ? INCOMPLETE_REVISIONS : 0),
        counted: !trace.incomplete,
      })),
    );
  }
}
