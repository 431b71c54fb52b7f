import { isObject, type JsonObject } from '../json-value.js';
import {
  type Attributes,
  checkCount,
  checkDepth,
  OtlpError,
  type OtlpRequest,
  type OtlpSpan,
  STATUS_ERROR,
  withCheckedIds,
} from './otlp-span.js';

// Besides OTLP's own JSON this reads the standard protobuf mapping, which back ends save: base64 ids, enums by name,
// and keys in snake case.

const KINDS = ['UNSPECIFIED', 'INTERNAL', 'SERVER', 'CLIENT', 'PRODUCER', 'CONSUMER'].map(
  (kind) => `SPAN_KIND_${kind}`,
);
const HEX = /^[\da-f]*$/i;
const BASE64 = /^[\w+/-]+={1,2}$/;
const WHOLE_NUMBER = /^\d+$/;

const text = (value: unknown): string => (typeof value === 'string' ? value : '');
const count = (value: unknown): number => (typeof value === 'number' ? value : Number(text(value))) || 0;

function list(value: unknown, field: string): unknown[] {
  if (value == null) return [];
  if (!Array.isArray(value)) throw new OtlpError(`${field} must be a list`);
  return value;
}

function objects(value: unknown, field: string): JsonObject[] {
  const items = list(value, field);
  if (!items.every(isObject)) throw new OtlpError(`${field} must be a list of objects`);
  return items;
}

function id(value: unknown): string {
  const sent = text(value);
  if (HEX.test(sent)) return sent.toLowerCase();
  return BASE64.test(sent) ? Buffer.from(sent, 'base64').toString('hex') : '';
}

function micros(nanos: unknown, field: string): number {
  if (nanos == null) return 0;
  if (typeof nanos === 'number' && nanos >= 0) return Math.round(nanos / 1000);
  if (typeof nanos === 'string' && WHOLE_NUMBER.test(nanos)) return Number(nanos.slice(0, -3));
  throw new OtlpError(`${field} must be a whole number of nanoseconds`);
}

function anyValue(value: unknown, depth: number): unknown {
  if (!isObject(value)) return undefined;
  checkDepth(depth);
  const plain = value.stringValue ?? value.string_value ?? value.boolValue ?? value.bool_value;
  if (typeof plain === 'string' || typeof plain === 'boolean') return plain;
  const number = value.intValue ?? value.doubleValue ?? value.int_value ?? value.double_value;
  if (typeof number === 'string' || typeof number === 'number') return Number(number);
  const array = value.arrayValue ?? value.array_value;
  if (isObject(array)) return list(array.values, 'arrayValue.values').map((item) => anyValue(item, depth + 1));
  const pairs = value.kvlistValue ?? value.kvlist_value;
  return isObject(pairs) ? Object.fromEntries(attributes(pairs.values, depth + 1)) : undefined;
}

function attributes(pairs: unknown, depth = 0): Attributes {
  const read: Attributes = new Map();
  for (const pair of objects(pairs, 'attributes')) {
    const value = anyValue(pair.value, depth);
    if (value !== undefined) read.set(text(pair.key), value);
  }
  return read;
}

function span(sent: unknown, resource: Attributes): OtlpSpan {
  if (!isObject(sent)) throw new OtlpError('a span must be an object');
  const status = isObject(sent.status) ? sent.status : {};
  return withCheckedIds({
    traceId: id(sent.traceId ?? sent.trace_id),
    spanId: id(sent.spanId ?? sent.span_id),
    parentId: id(sent.parentSpanId ?? sent.parent_span_id),
    name: text(sent.name),
    kind: count(sent.kind) || Math.max(0, KINDS.indexOf(text(sent.kind))),
    flags: count(sent.flags),
    start: micros(sent.startTimeUnixNano ?? sent.start_time_unix_nano, 'startTimeUnixNano'),
    end: micros(sent.endTimeUnixNano ?? sent.end_time_unix_nano, 'endTimeUnixNano'),
    attributes: attributes(sent.attributes),
    droppedAttributes: count(sent.droppedAttributesCount ?? sent.dropped_attributes_count),
    events: objects(sent.events, 'events').map((event) => ({
      name: text(event.name),
      attributes: attributes(event.attributes),
    })),
    linkedTraceIds: objects(sent.links, 'links').map((link) => id(link.traceId ?? link.trace_id)),
    failed: status.code === STATUS_ERROR || status.code === 'STATUS_CODE_ERROR',
    statusMessage: text(status.message),
    resource,
  });
}

/** Tempo calls the list `batches` or wraps it in `trace`; Jaeger wraps it in `result`. */
function resourceSpansOf(value: JsonObject): unknown {
  const wrapped = value.trace ?? value.result;
  const request = isObject(wrapped) ? wrapped : value;
  return request.resourceSpans ?? request.resource_spans ?? request.batches;
}

/** Whether a parsed JSON value is an OTLP export rather than a trace in the wire format. */
export const isOtlpJson = (value: unknown): boolean =>
  isObject(value) && value.run_id === undefined && resourceSpansOf(value) !== undefined;

/** Reads a parsed `ExportTraceServiceRequest`. */
export function decodeOtlpJson(value: unknown): OtlpRequest {
  if (!isObject(value)) throw new OtlpError('an OTLP trace export must be a JSON object');
  if (value.traces !== undefined || value.run_id !== undefined) {
    throw new OtlpError("this is Agent Drift's own format, which goes to /api/v1/traces");
  }
  const request: OtlpRequest = { spans: [], rejected: [] };
  let spansAndEvents = 0;
  for (const group of objects(resourceSpansOf(value), 'resourceSpans')) {
    const resource = attributes(isObject(group.resource) ? group.resource.attributes : undefined);
    const scopes = group.scopeSpans ?? group.scope_spans ?? group.instrumentationLibrarySpans;
    for (const sent of objects(scopes, 'scopeSpans').flatMap((scope) => list(scope.spans, 'spans'))) {
      checkCount((spansAndEvents += 1 + (isObject(sent) && Array.isArray(sent.events) ? sent.events.length : 0)));
      try {
        request.spans.push(span(sent, resource));
      } catch (error) {
        if (!(error instanceof OtlpError)) throw error;
        request.rejected.push(error.message);
      }
    }
  }
  return request;
}
