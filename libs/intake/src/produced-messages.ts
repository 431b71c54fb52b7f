import { ProjectRepository } from '@agentdrift/access';
import { DEFAULT_PROJECT, type LateScore, LIMITS, type MappedSpan, type Trace } from '@agentdrift/contracts';
import type { ForeignMessage } from '@agentdrift/platform';
import {
  countedBytes,
  decodeOtlpJson,
  decodeOtlpProtobuf,
  isOtlpJson,
  mapSpans,
  OtlpError,
  type OtlpRequest,
  type SentTraces,
  splitBody,
  storableName,
  UnreadableBody,
} from '@agentdrift/traces';
import { Injectable } from '@nestjs/common';
import { TraceAdmission } from './trace-admission.js';

/** What could be used of a producer's message. */
export interface Produced {
  /** Null if the message does not show whose it is. */
  projectId: number | null;
  traces: Trace[];
  spans: MappedSpan[];
  scores: LateScore[];
  /** Why some or all of it could not be used. */
  problem?: string;
}

/** The tag of an OTLP export's only field. It is also a line feed, which JSON may begin with. */
const OTLP_FIRST_BYTE = 0x0a;
const NOTHING = { traces: [], spans: [], scores: [] };

/** Wire traces, an OTLP export, or the reason that it is neither. */
function parse(value: Buffer): SentTraces | OtlpRequest | string {
  if (countedBytes(value) > LIMITS.bodyBytes)
    return `more objects, lists and values than fit in ${LIMITS.bodyBytes / 2 ** 20} MiB`;
  try {
    const { count, slices } = splitBody(value);
    if (count > LIMITS.tracesPerRequest) return `more than ${LIMITS.tracesPerRequest} traces`;
    if (count !== 1) return { count, slices };
    const only = slices[0]!();
    return isOtlpJson(only[0]) ? decodeOtlpJson(only[0]) : { count, slices: [() => only] };
  } catch (error) {
    if (!(error instanceof UnreadableBody)) throw error;
    return value[0] === OTLP_FIRST_BYTE ? decodeOtlpProtobuf(value) : error.message;
  }
}

/** Reads what producers write straight to Kafka: traces in the wire format, or the Collector's OTLP exports. */
@Injectable()
export class ProducedMessages {
  constructor(
    private readonly projects: ProjectRepository,
    private readonly admission: TraceAdmission,
  ) {}

  async read(message: ForeignMessage): Promise<Produced> {
    const { projectId, problem } = await this.ownerOf(message);
    if (projectId === null) return { ...NOTHING, projectId, problem };
    if (message.tooLarge !== undefined) return { ...NOTHING, projectId, problem: message.tooLarge };
    return this.readFor(projectId, message.value, message.sentAt);
  }

  /** The message's project, or why it has none. */
  async ownerOf({ headers, problem }: ForeignMessage): Promise<Pick<Produced, 'projectId' | 'problem'>> {
    if (problem !== undefined) return { projectId: null, problem };
    const name = storableName(headers.project || DEFAULT_PROJECT);
    const project = await this.projects.find(name);
    if (project) return { projectId: project.id };
    return { projectId: null, problem: `there is no project named "${storableName(name.slice(0, 100))}"` };
  }

  async readFor(projectId: number, value: Buffer, sentAt = Date.now()): Promise<Produced> {
    try {
      const content = parse(value);
      if (typeof content === 'string') return { ...NOTHING, projectId, problem: content };
      if ('slices' in content) return await this.takeTraces(projectId, content, sentAt);
      const { spans, scores, rejected } = mapSpans(content);
      const unerased = await this.admission.unerasedSpans(projectId, spans, sentAt);
      return { ...NOTHING, projectId, spans: unerased, scores, problem: rejected[0] };
    } catch (error) {
      if (error instanceof OtlpError) return { ...NOTHING, projectId, problem: error.message };
      throw error;
    }
  }

  private async takeTraces(projectId: number, { slices }: SentTraces, sentAt: number): Promise<Produced> {
    const produced: Produced = { ...NOTHING, projectId, traces: [] };
    for (const slice of slices) {
      const { traces, rejected } = await this.admission.admit(projectId, slice(), sentAt);
      produced.traces.push(...traces);
      produced.problem ??= rejected[0]?.reason;
    }
    return produced;
  }
}
