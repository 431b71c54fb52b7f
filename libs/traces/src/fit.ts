import { brotliCompressSync } from 'node:zlib';
import { LIMITS, type Span, type Trace } from '@agentdrift/contracts';
import { answerText } from './answer.js';
import { FAST_BROTLI } from './compression.js';
import { TraceError } from './trace-error.js';

export const CUT_MARK = '…[cut]';
/** An allowance for the JSON keys, numbers and flags of one trace or span. */
const OVERHEAD_CHARS = 300;
/** An allowance for a trace's run id, agent, conversation id, user id and finish reason at their longest. */
const TRACE_LABEL_CHARS = 5 * LIMITS.identifierChars;
const MIN_TEXT_CHARS = 8;
/** JSON writes a character in at most six bytes, so a trace this short cannot be over the size limit. */
const SURELY_FITS_CHARS = LIMITS.compressedTraceBytes / 6;

/** About how many characters the value has as JSON; Infinity if it nests too deeply. */
function jsonChars(value: unknown, depth = 0): number {
  if (typeof value === 'string') return value.length + 2;
  if (value === undefined) return 0;
  if (value === null || typeof value !== 'object') return 6;
  if (depth >= LIMITS.nestingDepth) return Infinity;
  let chars = 2;
  if (Array.isArray(value)) {
    for (const item of value) chars += jsonChars(item, depth + 1) + 1;
  } else {
    for (const key in value) chars += key.length + 4 + jsonChars((value as Record<string, unknown>)[key], depth + 1);
  }
  return chars;
}

function cutText(value: unknown, max: number): string {
  const text = typeof value === 'string' ? value : JSON.stringify(value);
  return text.slice(0, max).toWellFormed() + CUT_MARK;
}

function measure(value: unknown, field: string, spanIndex: number): number {
  const chars = jsonChars(value);
  if (chars !== Infinity) return chars;
  throw new TraceError(
    spanIndex < 0 ? field : `spans[${spanIndex}].${field}`,
    `nested deeper than ${LIMITS.nestingDepth} levels`,
  );
}

/** Cuts the longest values first, so that the short ones that runs are grouped by stay whole. */
function cutMetadata(metadata: Record<string, unknown>, max: number): Record<string, unknown> {
  const kept: [string, unknown][] = [];
  let room = max + LIMITS.indexedMetadataKeys * LIMITS.indexedMetadataChars;
  const sized = Object.entries(metadata).map(([key, value]) => ({ key, value, chars: key.length + jsonChars(value) }));
  for (const { key, value, chars } of sized.sort((a, b) => a.chars - b.chars)) {
    if (room <= key.length) break;
    kept.push([key, chars <= room ? value : cutText(value, room - key.length)]);
    room -= chars;
  }
  return Object.fromEntries(kept);
}

function fitText(
  owner: Trace | Span,
  field: 'input' | 'output' | 'error',
  value: unknown,
  max: number,
  spanIndex: number,
): number {
  if (value == null) return 0;
  const chars = measure(value, field, spanIndex);
  if (chars <= max + CUT_MARK.length + 2) return chars;
  if (field === 'output' && 'type' in owner && owner.type === 'llm' && !owner.measured_output)
    owner.output_chars ??= answerText(value)?.length;
  owner[field] = cutText(value, max);
  owner.cut = true;
  return max;
}

function fitTexts(owner: Trace | Span, max: number, spanIndex: number): number {
  const metadataChars = measure(owner.metadata, 'metadata', spanIndex);
  if (owner.metadata && metadataChars > max) {
    owner.metadata = cutMetadata(owner.metadata, max);
    owner.cut = true;
  }
  return (
    metadataChars +
    fitText(owner, 'input', owner.input, max, spanIndex) +
    fitText(owner, 'output', owner.output, max, spanIndex) +
    fitText(owner, 'error', owner.error, max, spanIndex)
  );
}

/** A request is only of use whole, so one over the limit is dropped rather than cut. */
function fitRequest(span: Span, max: number, spanIndex: number): number {
  const chars = measure(span.request, 'request', spanIndex);
  if (chars <= max * (LIMITS.requestChars / LIMITS.textChars)) return chars;
  span.request = undefined;
  span.cut = true;
  return 0;
}

/** Ids and names are never cut here, but they take room too. */
function labelChars(span: Span): number {
  const { name, span_id, parent_id, model, provider, finish_reason, started_at, ended_at, measured_output } = span;
  const labels = [span_id, parent_id, model, provider, finish_reason, started_at, ended_at];
  return labels.reduce((sum, label) => sum + (label?.length ?? 0), name.length + jsonChars(measured_output));
}

const cutSpan = (span: Span, max: number, index: number): number =>
  OVERHEAD_CHARS + labelChars(span) + fitTexts(span, max, index) + fitRequest(span, max, index);

function cutTrace(trace: Trace, max: number): number {
  let chars = OVERHEAD_CHARS + TRACE_LABEL_CHARS + jsonChars(trace.versions) + fitTexts(trace, max, -1);
  chars += (trace.started_at?.length ?? 0) + (trace.ended_at?.length ?? 0);
  trace.spans?.forEach((span, index) => (chars += cutSpan(span, max, index)));
  return chars;
}

/**
 * Truncates the texts ever shorter until the value fits. `cutTo` cuts each text to a length, and returns the
 * approximate total size.
 */
function fit(value: Trace | Span, cutTo: (max: number) => number): void {
  for (let max: number = LIMITS.textChars; max >= MIN_TEXT_CHARS; max = Math.floor(max / 4)) {
    if (cutTo(max) <= SURELY_FITS_CHARS) return;
    if (brotliCompressSync(JSON.stringify(value), FAST_BROTLI).length <= LIMITS.compressedTraceBytes) return;
  }
  throw new TraceError('spans', `over ${LIMITS.compressedTraceBytes} bytes compressed, even with its text cut`);
}

/** Truncates one span's texts in place, for an OTLP span that goes on the bus before its run is assembled. */
export const fitSpan = (span: Span): void => fit(span, (max) => cutSpan(span, max, -1));

/** Cuts the trace's text, in place and no more than needed, until it fits in one message on the bus. */
export function fitTrace(trace: Trace): Trace {
  fit(trace, (max) => cutTrace(trace, max));
  return trace;
}
