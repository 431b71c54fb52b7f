import type { IncomingMessage } from 'node:http';
import { type Principal, RateLimits } from '@agentdrift/access';
import { type IngestResult, inGroups, LIMITS, RAW_TRACES } from '@agentdrift/contracts';
import { log, Problem } from '@agentdrift/platform';
import {
  decodeOtlpJson,
  decodeOtlpProtobuf,
  groupByTrace,
  type MappedRequest,
  mapSpans,
  OtlpError,
  parseJson,
  type SentTraces,
  splitBody,
} from '@agentdrift/traces';
import { Injectable } from '@nestjs/common';
import { RetryingPublisher } from '../dead-letters/retrying-publisher.js';
import { SpanIntake } from '../otlp/span-intake.js';
import { TraceAdmission } from '../trace-admission.js';
import { MemoryBudget } from './memory-budget.js';
import { isProtobuf } from './otlp-endpoint.js';

/** An OTLP export is published in parts of about this much of its body. */
const PART_BYTES = 2 * 2 ** 20;

function decodeExport(request: IncomingMessage, body: Buffer): MappedRequest {
  try {
    return mapSpans(
      isProtobuf(request) || body.length === 0 ? decodeOtlpProtobuf(body) : decodeOtlpJson(parseJson(body)),
    );
  } catch (error) {
    throw error instanceof OtlpError ? new Problem(400, `The body cannot be read: ${error.message}.`) : error;
  }
}

interface SplitExport {
  /** Each has whole traces. The last has the scores, so that they follow the spans. */
  parts: Pick<MappedRequest, 'spans' | 'scores'>[];
  traceCount: number;
  rejected: string[];
}

function splitExport(request: IncomingMessage, body: Buffer): SplitExport {
  const { spans, scores, rejected } = decodeExport(request, body);
  const traces = [...groupByTrace(spans).values()];
  const spansPerPart = spans.length / Math.ceil(body.length / PART_BYTES);
  const parts = inGroups(traces, spansPerPart, ({ length }) => length).map((some) => ({
    spans: some.flat(),
    scores: [],
  }));
  return {
    parts: [...parts.slice(0, -1), { spans: parts.at(-1)?.spans ?? [], scores }],
    traceCount: traces.length,
    rejected,
  };
}

/** Reads the traces of an HTTP request, within the project's rate limit and the process's memory, and publishes them. */
@Injectable()
export class RequestIntake {
  constructor(
    private readonly limits: RateLimits,
    private readonly budget: MemoryBudget,
    private readonly admission: TraceAdmission,
    private readonly spans: SpanIntake,
    private readonly publisher: RetryingPublisher,
  ) {}

  /** Resolves once the accepted traces are durable. */
  async acceptTraces(project: Principal['project'], request: IncomingMessage): Promise<IngestResult> {
    const limit = await this.limits.enforce(project);
    return this.budget.withBody(project.id, request, async (body) => {
      const { count, slices } = splitBody(body);
      if (count > LIMITS.tracesPerRequest)
        throw new Problem(413, `A request can hold ${LIMITS.tracesPerRequest} traces, and this one has ${count}.`);
      limit?.spend(count);
      const result = await this.publishSlices(project.id, slices);
      const [first] = result.rejected;
      if (first && result.accepted === 0)
        throw new Problem(400, `No trace was accepted. The first: ${first.reason}`, result);
      return result;
    });
  }

  /** Resolves once an OTLP export's spans are durable, with the reason for each span that was refused. */
  async acceptExport(project: Principal['project'], request: IncomingMessage): Promise<string[]> {
    const limit = await this.limits.enforce(project);
    return this.budget.withBody(project.id, request, async (body, reserve) => {
      // An export cannot be parsed a slice at a time, as a list of traces is, so a large one counts twice.
      if (body.length > PART_BYTES) reserve(body.length);
      const { parts, traceCount, rejected } = splitExport(request, body);
      limit?.spend(traceCount);
      // Nothing else refers to a part, so each can be freed once it is published.
      while (parts.length > 0) await this.spans.accept(project.id, parts.shift()!, this.publisher);
      return rejected;
    });
  }

  private async publishSlices(projectId: number, slices: SentTraces['slices']): Promise<IngestResult> {
    const result: IngestResult = { accepted: 0, rejected: [] };
    try {
      for (const slice of slices) {
        const { accepted, rejected } = await this.publishSlice(projectId, slice);
        const before = result.accepted + result.rejected.length;
        for (const rejection of rejected) result.rejected.push({ ...rejection, index: before + rejection.index });
        result.accepted += accepted;
      }
      return result;
    } catch (error) {
      log.error({ err: error }, 'traces could not be made durable');
      throw new Problem(503, 'The traces could not be stored. Send them again: a run counts once.');
    }
  }

  /** A function of its own, so that one slice's traces can be freed before the next is parsed. */
  private async publishSlice(projectId: number, slice: () => unknown[]): Promise<IngestResult> {
    const { traces, rejected } = await this.admission.admit(projectId, slice());
    await this.publisher.publish(RAW_TRACES, projectId, traces);
    return { accepted: traces.length, rejected };
  }
}
