import { parse } from 'protobufjs';

// An encoder that shares nothing with the decoder: protobufjs's own, from the messages' definitions.
const { root } = parse(`
  syntax = "proto3";
  message Request { repeated ResourceSpans resource_spans = 1; }
  message ResourceSpans { Resource resource = 1; repeated ScopeSpans scope_spans = 2; string schema_url = 3; }
  message Resource { repeated KeyValue attributes = 1; }
  message Scope { string name = 1; }
  message ScopeSpans { Scope scope = 1; repeated Span spans = 2; }
  message Span {
    bytes trace_id = 1; bytes span_id = 2; string trace_state = 3; bytes parent_span_id = 4; string name = 5;
    int32 kind = 6; fixed64 start_time_unix_nano = 7; fixed64 end_time_unix_nano = 8; repeated KeyValue attributes = 9;
    uint32 dropped_attributes_count = 10; repeated Event events = 11; repeated Link links = 13; Status status = 15;
    fixed32 flags = 16;
  }
  message Event { fixed64 time_unix_nano = 1; string name = 2; repeated KeyValue attributes = 3; }
  message Link { bytes trace_id = 1; bytes span_id = 2; }
  message Status { string message = 2; int32 code = 3; }
  message KeyValue { string key = 1; AnyValue value = 2; }
  message ArrayValue { repeated AnyValue values = 1; }
  message KeyValueList { repeated KeyValue values = 1; }
  message AnyValue {
    oneof value {
      string string_value = 1; bool bool_value = 2; int64 int_value = 3; double double_value = 4;
      ArrayValue array_value = 5; KeyValueList kvlist_value = 6;
    }
  }
`);
const Request = root.lookupType('Request');

export const TRACE_ID = '0af7651916cd43dd8448eb211c80319c';
export const START_MS = Date.UTC(2026, 8, 16, 9, 42);

function anyValue(value) {
  if (typeof value === 'string') return { stringValue: value };
  if (typeof value === 'boolean') return { boolValue: value };
  if (Number.isSafeInteger(value)) return { intValue: String(value) };
  if (typeof value === 'number') return { doubleValue: value };
  return Array.isArray(value)
    ? { arrayValue: { values: value.map(anyValue) } }
    : { kvlistValue: { values: keyValues(value) } };
}

export const keyValues = (record) => Object.entries(record).map(([key, value]) => ({ key, value: anyValue(value) }));

export const spanId = (id) => id.toString(16).padStart(16, '0');

/** A span in OTLP's JSON, from small ids and times in milliseconds after `origin`. */
export function span({ id, parent, at = [0, 1000], origin = START_MS, attributes = {}, events = [], ...rest }: any) {
  return {
    traceId: TRACE_ID,
    spanId: spanId(id),
    parentSpanId: parent === undefined ? '' : spanId(parent),
    name: `span ${id}`,
    startTimeUnixNano: `${origin + at[0]}000000`,
    endTimeUnixNano: `${origin + at[1]}000000`,
    attributes: keyValues(attributes),
    events: events.map(([name, values]) => ({ name, attributes: keyValues(values) })),
    ...rest,
  };
}

export const exportOf = (spans, resource: object = { 'service.name': 'shop' }) => ({
  resourceSpans: [{ resource: { attributes: keyValues(resource) }, scopeSpans: [{ scope: { name: 'test' }, spans }] }],
});

export function asProtobuf(request) {
  const withBytes = JSON.parse(JSON.stringify(request), (key, value) =>
    ['traceId', 'spanId', 'parentSpanId'].includes(key) ? Buffer.from(value, 'hex') : value,
  );
  return Buffer.from(Request.encode(Request.fromObject(withBytes)).finish());
}

export const agent = (name) => ({ 'gen_ai.operation.name': 'invoke_agent', 'gen_ai.agent.name': name });
export const tool = (name) => ({ 'gen_ai.operation.name': 'execute_tool', 'gen_ai.tool.name': name });
export const usage = (input, output) => ({ 'gen_ai.usage.input_tokens': input, 'gen_ai.usage.output_tokens': output });
export const chat = (input, output) => ({
  'gen_ai.operation.name': 'chat',
  'gen_ai.request.model': 'gpt-4o',
  ...usage(input, output),
});
