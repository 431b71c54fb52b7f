import protobuf from 'protobufjs/minimal.js';
import {
  type Attributes,
  checkCount,
  checkDepth,
  checkValueCount,
  OtlpError,
  type OtlpEvent,
  type OtlpRequest,
  type OtlpSpan,
  STATUS_ERROR,
  withCheckedIds,
} from './otlp-span.js';

const VARINT = 0;
const FIXED64 = 1;
const BYTES = 2;
const FIXED32 = 5;
const tag = (field: number, wireType: number): number => field * 8 + wireType;

const [FIRST, SECOND, THIRD] = [tag(1, BYTES), tag(2, BYTES), tag(3, BYTES)];
const BOOL_VALUE = tag(2, VARINT);
const INT_VALUE = tag(3, VARINT);
const DOUBLE_VALUE = tag(4, FIXED64);
const ARRAY_VALUE = tag(5, BYTES);
const KVLIST_VALUE = tag(6, BYTES);
const STATUS_CODE = tag(3, VARINT);
const SPAN = {
  traceId: tag(1, BYTES),
  spanId: tag(2, BYTES),
  parentId: tag(4, BYTES),
  name: tag(5, BYTES),
  kind: tag(6, VARINT),
  start: tag(7, FIXED64),
  end: tag(8, FIXED64),
  attribute: tag(9, BYTES),
  droppedAttributes: tag(10, VARINT),
  event: tag(11, BYTES),
  link: tag(13, BYTES),
  status: tag(15, BYTES),
  flags: tag(16, FIXED32),
};

const KEY_SLOTS = 4096;
const LONGEST_KEPT_KEY = 200;
/** Attribute keys repeat endlessly, and making each a new string was most of the cost of decoding. */
const knownKeys = Array.from({ length: KEY_SLOTS }, () => '');

/** Reads straight into spans, with no message objects in between. Each method reads one length-delimited field. */
class RequestReader {
  readonly request: OtlpRequest = { spans: [], rejected: [] };
  private readonly wire: protobuf.Reader;
  private spansAndEvents = 0;
  private values = 0;

  constructor(private readonly bytes: Buffer) {
    this.wire = protobuf.Reader.create(bytes);
  }

  read(): OtlpRequest {
    for (let field; (field = this.next(this.bytes.length));) {
      if (field === FIRST) this.resourceSpans();
      else this.skip(field);
    }
    return this.request;
  }

  /** The next field's tag, or 0 at the end of the message. */
  private next(end: number): number {
    if (this.wire.pos === end) return 0;
    const field = this.wire.pos < end ? this.wire.uint32() : 0;
    if (field < 8) throw new RangeError('not a field');
    return field;
  }

  private skip(field: number): void {
    this.wire.skipType(field & 7);
  }

  private fieldEnd(): number {
    const end = this.wire.uint32() + this.wire.pos;
    if (end > this.bytes.length) throw new RangeError('past the end');
    return end;
  }

  private hex(): string {
    const end = this.fieldEnd();
    return this.bytes.toString('hex', this.wire.pos, (this.wire.pos = end));
  }

  private micros(): number {
    const low = this.wire.fixed32();
    const high = this.wire.fixed32();
    // Divides 64-bit nanoseconds by 1,000 without losing precision: 2^32 = 4,294,967 × 1,000 + 296.
    return high * 4_294_967 + Math.floor((high * 296 + low) / 1000);
  }

  private key(): string {
    const { bytes } = this;
    const end = this.fieldEnd();
    const start = this.wire.pos;
    this.wire.pos = end;
    let hash = 0;
    for (let at = start; at < end; at++) hash = (hash * 31 + bytes[at]!) | 0;
    const slot = hash & (KEY_SLOTS - 1);
    const known = knownKeys[slot]!;
    let same = known.length === end - start;
    for (let at = start; same && at < end; at++) same = known.charCodeAt(at - start) === bytes[at] && bytes[at]! < 128;
    if (same) return known;
    const key = bytes.toString('utf8', start, end);
    if (key.length <= LONGEST_KEPT_KEY) knownKeys[slot] = key;
    return key;
  }

  private value(depth: number): unknown {
    checkDepth(depth);
    checkValueCount(++this.values);
    let value: unknown;
    for (let end = this.fieldEnd(), field; (field = this.next(end));) {
      if (field === FIRST) value = this.wire.string();
      else if (field === INT_VALUE) value = protobuf.util.LongBits.from(this.wire.int64()).toNumber();
      else if (field === BOOL_VALUE) value = this.wire.bool();
      else if (field === DOUBLE_VALUE) value = this.wire.double();
      else if (field === ARRAY_VALUE) value = this.array(depth + 1);
      else if (field === KVLIST_VALUE) value = Object.fromEntries(this.attributes(new Map(), depth + 1));
      else this.skip(field);
    }
    return value;
  }

  private array(depth: number): unknown[] {
    const values: unknown[] = [];
    for (let end = this.fieldEnd(), field; (field = this.next(end));) {
      if (field === FIRST) values.push(this.value(depth));
      else this.skip(field);
    }
    return values;
  }

  private attribute(into: Attributes, depth: number): void {
    let key = '';
    let value: unknown;
    for (let end = this.fieldEnd(), field; (field = this.next(end));) {
      if (field === FIRST) key = this.key();
      else if (field === SECOND) value = this.value(depth);
      else this.skip(field);
    }
    if (value !== undefined) into.set(key, value);
  }

  private attributes(into: Attributes, depth: number): Attributes {
    for (let end = this.fieldEnd(), field; (field = this.next(end));) {
      if (field === FIRST) this.attribute(into, depth);
      else this.skip(field);
    }
    return into;
  }

  private resourceSpans(): void {
    const resource: Attributes = new Map();
    for (let end = this.fieldEnd(), field; (field = this.next(end));) {
      if (field === FIRST) this.attributes(resource, 0);
      else if (field === SECOND) this.scopeSpans(resource);
      else this.skip(field);
    }
  }

  private scopeSpans(resource: Attributes): void {
    for (let end = this.fieldEnd(), field; (field = this.next(end));) {
      if (field !== SECOND) {
        this.skip(field);
        continue;
      }
      const spanEnd = this.fieldEnd();
      try {
        this.request.spans.push(withCheckedIds(this.span(spanEnd, resource)));
      } catch (error) {
        if (!(error instanceof OtlpError)) throw error;
        this.request.rejected.push(error.message);
        this.wire.pos = spanEnd;
      }
      checkCount(++this.spansAndEvents);
      checkValueCount(this.values);
    }
  }

  private span(end: number, resource: Attributes): OtlpSpan {
    const span: OtlpSpan = {
      traceId: '',
      spanId: '',
      parentId: '',
      name: '',
      kind: 0,
      flags: 0,
      start: 0,
      end: 0,
      attributes: new Map(),
      droppedAttributes: 0,
      events: [],
      linkedTraceIds: [],
      failed: false,
      statusMessage: '',
      resource,
    };
    for (let field; (field = this.next(end));) {
      if (field === SPAN.attribute) this.attribute(span.attributes, 0);
      else if (field === SPAN.traceId) span.traceId = this.hex();
      else if (field === SPAN.spanId) span.spanId = this.hex();
      else if (field === SPAN.parentId) span.parentId = this.hex();
      else if (field === SPAN.name) span.name = this.wire.string();
      else if (field === SPAN.kind) span.kind = this.wire.uint32();
      else if (field === SPAN.start) span.start = this.micros();
      else if (field === SPAN.end) span.end = this.micros();
      else if (field === SPAN.status) this.status(span);
      else if (field === SPAN.flags) span.flags = this.wire.fixed32();
      else if (field === SPAN.droppedAttributes) span.droppedAttributes = this.wire.uint32();
      else if (field === SPAN.event) span.events.push(this.event());
      else if (field === SPAN.link) this.link(span);
      else this.skip(field);
    }
    return span;
  }

  private event(): OtlpEvent {
    checkCount(++this.spansAndEvents);
    const event: OtlpEvent = { name: '', attributes: new Map() };
    for (let end = this.fieldEnd(), field; (field = this.next(end));) {
      if (field === SECOND) event.name = this.wire.string();
      else if (field === THIRD) this.attribute(event.attributes, 0);
      else this.skip(field);
    }
    return event;
  }

  private link(span: OtlpSpan): void {
    for (let end = this.fieldEnd(), field; (field = this.next(end));) {
      checkValueCount(++this.values);
      if (field === FIRST) span.linkedTraceIds.push(this.hex());
      else this.skip(field);
    }
  }

  private status(span: OtlpSpan): void {
    for (let end = this.fieldEnd(), field; (field = this.next(end));) {
      if (field === SECOND) span.statusMessage = this.wire.string();
      else if (field === STATUS_CODE) span.failed = this.wire.uint32() === STATUS_ERROR;
      else this.skip(field);
    }
  }
}

/** Reads an `ExportTraceServiceRequest`. */
export function decodeOtlpProtobuf(bytes: Buffer): OtlpRequest {
  try {
    return new RequestReader(bytes).read();
  } catch (error) {
    throw error instanceof OtlpError ? error : new OtlpError('not an OTLP trace export in protobuf');
  }
}
