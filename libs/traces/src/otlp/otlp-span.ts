export type Attributes = Map<string, unknown>;

export interface OtlpEvent {
  name: string;
  attributes: Attributes;
}

/** A span as OTLP carries it, in either encoding. Ids are lower-case hex; times are Unix microseconds, 0 if not set. */
export interface OtlpSpan {
  traceId: string;
  spanId: string;
  parentId: string;
  name: string;
  kind: number;
  flags: number;
  start: number;
  end: number;
  attributes: Attributes;
  droppedAttributes: number;
  events: OtlpEvent[];
  linkedTraceIds: string[];
  failed: boolean;
  statusMessage: string;
  /** One object for all the spans of a resource. */
  resource: Attributes;
}

/** One export request. A span that cannot be read leaves its reason in `rejected`, and costs no other span. */
export interface OtlpRequest {
  spans: OtlpSpan[];
  rejected: string[];
}

/** The request, or one span of it, is not OTLP. The message never repeats what was sent. */
export class OtlpError extends Error {}

export const STATUS_ERROR = 2;
const DEEPEST_VALUE = 32;
const MAX_SPANS_AND_EVENTS = 200_000;
const MAX_VALUES = 1_500_000;
const ALL_ZEROS = /^0*$/;

/** Bounds memory: an empty span or event is two bytes on the wire, and far more once decoded. */
export function checkCount(spansAndEvents: number): void {
  if (spansAndEvents > MAX_SPANS_AND_EVENTS) {
    throw new OtlpError(`one export can hold ${MAX_SPANS_AND_EVENTS} spans and events`);
  }
}

/**
 * Bounds memory for attributes, list items and links in protobuf. A JSON body is bounded by `countedBytes` before it is
 * parsed.
 */
export function checkValueCount(values: number): void {
  if (values > MAX_VALUES) throw new OtlpError(`one export can hold ${MAX_VALUES} attribute values and links`);
}

export function checkDepth(depth: number): void {
  if (depth > DEEPEST_VALUE) throw new OtlpError(`an attribute is nested deeper than ${DEEPEST_VALUE} levels`);
}

export const isTraceId = (id: string): boolean => id.length === 32 && !ALL_ZEROS.test(id);
const isSpanId = (id: string): boolean => id.length === 16 && !ALL_ZEROS.test(id);

export function withCheckedIds(span: OtlpSpan): OtlpSpan {
  if (!isTraceId(span.traceId)) throw new OtlpError('traceId must be 16 bytes, not all zero');
  if (!isSpanId(span.spanId)) throw new OtlpError('spanId must be 8 bytes, not all zero');
  if (!isSpanId(span.parentId)) span.parentId = '';
  return span;
}
