import { LIMITS, type MappedSpan, OTLP_GAP_WAIT_SECONDS, type SentTrace, type Trace } from '@agentdrift/contracts';
import { Config } from '@agentdrift/platform';
import { BlockRepository, RunReader, type SpanDelivery } from '@agentdrift/runs';
import { type Assembly, assembleTrace, groupByTrace } from '@agentdrift/traces';
import { Injectable } from '@nestjs/common';
import { DeadLetters } from '../dead-letters/dead-letters.js';
import { asReceived, Fingerprinter, type ReadRun, type ReceivedTrace } from '../fingerprinter.js';
import { TraceAdmission } from '../trace-admission.js';
import { OTLP_TRACE_KEPT_MS, type OtlpTrace, OtlpTraceRepository, type Wait } from './otlp-trace.repository.js';

/** A span may seem to start a little after its child, on clocks that are read in different ways. */
const CLOCK_ALLOWANCE_US = 1_000_000;
/** Puts every revision of an incomplete run below every revision of a complete one. */
const INCOMPLETE_REVISIONS = -(2 ** 30);
const TOO_LARGE = `the spans after its first ${LIMITS.otlpTraceChars} characters were left out; start a new trace for each run`;

/** What is kept in memory of one trace's spans while they are being stored. */
interface Delivered {
  /** Of the earliest span, in Unix microseconds. */
  start: number;
  receivedAt: number;
  wait: Wait | undefined;
  /** Set if they are exactly one complete run. Otherwise `whole` has any complete runs among them. */
  sole: ReadRun | undefined;
  whole: SentTrace[];
}

interface ReadyTrace {
  runs: SentTrace[];
  deliveries: number;
  receivedAt: number;
  /** Some of its spans were left out, so its latest run may lack steps even though it has its root. */
  cut?: boolean;
}

/** The run lasted longer than spans are kept for assembly. */
const outlastsItsSpans = ({ started_at, ended_at }: Pick<SentTrace, 'started_at' | 'ended_at'>): boolean =>
  Date.parse(String(ended_at)) - Date.parse(String(started_at)) > OTLP_TRACE_KEPT_MS;

/** When the last of the spans was ingested. Those that an earlier release stored do not say. */
const receivedAtOf = (spans: readonly MappedSpan[]): number =>
  spans.reduce((latest, { received_at = 0 }) => Math.max(latest, received_at), 0) || Date.now();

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
    private readonly runs: RunReader,
    private readonly admission: TraceAdmission,
    private readonly fingerprinter: Fingerprinter,
    private readonly deadLetters: DeadLetters,
  ) {
    this.timeoutSeconds = settings.AGENTDRIFT_OTLP_TIMEOUT_SECONDS;
  }

  async add(projectId: number, spans: readonly MappedSpan[]): Promise<void> {
    const { deliveries, storing } = await this.beginStoring(projectId, spans);
    const blockIds = await storing;
    const known = await this.traces.append(
      projectId,
      Array.from(deliveries, ([traceId, { wait }]) => ({ traceId, blockId: blockIds.get(traceId)!, wait })),
      this.timeoutSeconds,
    );
    // A missing root starts before its steps. Spans that start later cannot complete the trace, so it is not read again.
    const mayBeWhole = known.filter(
      ({ traceId, openSince }) =>
        openSince === null || deliveries.get(traceId)!.start <= openSince + CLOCK_ALLOWANCE_US,
    );
    for (const { traceId } of known) deliveries.delete(traceId);
    const sole = [...deliveries.values()].flatMap(({ sole }) => sole ?? []);
    await this.fingerprinter.publish(
      projectId,
      sole,
      sole.map(({ fingerprint }) => blockIds.get(fingerprint.run_id)!),
    );
    await this.publish(
      projectId,
      Array.from(deliveries.values(), ({ whole, receivedAt }) => ({ runs: whole, deliveries: 1, receivedAt })),
    );
    await this.reassemble(projectId, mayBeWhole, (assembly) => this.waitFor(assembly));
  }

  /** Publishes the traces as they are, whatever they lack. */
  close(projectId: number, traces: readonly OtlpTrace[]): Promise<void> {
    return this.reassemble(projectId, traces, () => undefined);
  }

  /** Begins to store the spans, and assembles each trace from this delivery alone. */
  private async beginStoring(
    projectId: number,
    spans: readonly MappedSpan[],
  ): Promise<{ deliveries: Map<string, Delivered>; storing: Promise<Map<string, number>> }> {
    const byTrace = groupByTrace(spans);
    const traces = Array.from(byTrace, ([id, own]) => ({ id, own, assembly: assembleTrace(own) }));
    const sole = await this.soleRuns(
      projectId,
      traces.map(({ assembly }) => assembly),
    );
    const read = this.fingerprinter.read(
      projectId,
      asReceived([...sole.values()], ({ run_id }) => receivedAtOf(byTrace.get(run_id) ?? [])),
    );
    const readById = new Map(read.map((run) => [run.fingerprint.run_id, run]));
    const deliveries = new Map<string, Delivered>();
    const bodies = new Map<string, SpanDelivery>();
    for (const { id, own, assembly } of traces) {
      bodies.set(id, { spans: own, run: sole.get(id) });
      deliveries.set(id, {
        start: own.reduce((earliest, { start }) => Math.min(earliest, start), Infinity),
        receivedAt: receivedAtOf(own),
        wait: this.waitFor(assembly),
        sole: readById.get(id),
        whole: assembly.state === 'whole' && !sole.has(id) ? assembly.runs : [],
      });
    }
    return { deliveries, storing: this.blocks.storeSpans(projectId, bodies) };
  }

  /** The traces that come whole as one run, by id. Their text is written once, as both the run and its spans. */
  private async soleRuns(projectId: number, assemblies: readonly Assembly[]): Promise<Map<string, Trace>> {
    // With no model call, it is most likely the root of spans that came before, and may not know its agent's name.
    const runs = assemblies.flatMap(({ state, runs }) =>
      state === 'whole' && runs.length === 1 && runs[0]!.spans!.some(({ type }) => type === 'llm') ? runs : [],
    );
    const { traces } = await this.admission.admit(
      projectId,
      runs.filter((run) => !outlastsItsSpans(run)),
    );
    return new Map(traces.map((trace) => [trace.run_id, trace]));
  }

  private waitFor({ state, openSince }: Assembly): Wait | undefined {
    if (state === 'whole') return undefined;
    return { openSince, seconds: Math.min(this.timeoutSeconds, state === 'open' ? Infinity : OTLP_GAP_WAIT_SECONDS) };
  }

  private async reassemble(
    projectId: number,
    traces: readonly OtlpTrace[],
    waitFor: (assembly: Assembly) => Wait | undefined,
  ): Promise<void> {
    if (traces.length === 0) return;
    const { spans, cut } = await this.blocks.readSpans(projectId, traces);
    if (cut && traces.length > 1) {
      spans.clear();
      const half = traces.length >> 1;
      await this.reassemble(projectId, traces.slice(0, half), waitFor);
      return this.reassemble(projectId, traces.slice(half), waitFor);
    }
    if (cut) await this.refuse(projectId, `OTLP trace ${traces[0]!.traceId}`, '', TOO_LARGE);
    const assembled = traces.map((trace) => {
      const own = spans.get(trace.traceId) ?? [];
      const assembly = assembleTrace(own);
      const ready = { runs: assembly.runs, deliveries: trace.blockIds.length, receivedAt: receivedAtOf(own), cut };
      return { ...trace, ...ready, wait: waitFor(assembly) };
    });
    await this.publish(
      projectId,
      assembled.filter(({ wait }) => !wait),
    );
    await this.traces.settle(projectId, assembled);
  }

  private refuse(projectId: number, origin: string, json: string, reason: string): Promise<void> {
    return this.deadLetters.keep(projectId, { origin, sentAt: 0, headers: {}, value: Buffer.from(json) }, reason);
  }

  private async publish(projectId: number, ready: readonly ReadyTrace[]): Promise<void> {
    const runs = ready.flatMap((trace) => trace.runs);
    if (runs.length === 0) return;
    const sources = new Map(ready.flatMap((trace) => trace.runs.map(({ run_id }) => [run_id, trace])));
    const { traces, rejected } = await this.admission.admit(projectId, runs);
    for (const { index, run_id, reason } of rejected)
      await this.refuse(projectId, `OTLP run ${run_id}`, JSON.stringify(runs[index]), reason);
    const received: ReceivedTrace[] = [];
    for (const trace of traces) {
      const source = sources.get(trace.run_id)!;
      if (await this.hasLostSteps(projectId, trace)) trace.incomplete = true;
      const revision = source.deliveries - 1 + (trace.incomplete ? INCOMPLETE_REVISIONS : 0);
      // Marked only after its revision is chosen, so that it replaces the run which seemed whole before.
      if (source.cut && trace.run_id === source.runs.at(-1)!.run_id) trace.incomplete = true;
      received.push({ trace, receivedAt: source.receivedAt, revision, counted: !trace.incomplete });
    }
    await this.fingerprinter.process(projectId, received);
  }

  /** Whether a very long run was stored as incomplete before, in which case its first spans have expired by now. */
  private async hasLostSteps(projectId: number, run: Trace): Promise<boolean> {
    if (!outlastsItsSpans(run)) return false;
    const stored = await this.runs.find(projectId, run.run_id);
    return stored !== undefined && stored.revision < 0;
  }
}
