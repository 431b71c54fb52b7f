import {
  foldIds,
  ID_FIELDS,
  LIMITS,
  type SentSpan,
  type SentTrace,
  sentTraceSchema,
  type Span,
  SPAN_TYPES,
  STATUSES,
  type Trace,
} from '@agentdrift/contracts';
import { z } from 'zod';
import { fitTrace } from './fit.js';
import { storableName } from './identifier.js';
import { parseInstant, unixToRfc3339 } from './instant.js';
import { isObject, type JsonObject } from './json-value.js';
import { asId } from './metadata-ids.js';
import { TraceError } from './trace-error.js';
import { isToolCall } from './trajectory.js';

const compiledSchema = z.compile(sentTraceSchema);
const JSON_NUMBER = /^-?\d+(\.\d+)?(e[+-]?\d+)?$/i;

type Sent = string | number | null | undefined;

function identifier(value: string | number | boolean, field: string): string {
  const text = storableName(String(value));
  if (text.length > LIMITS.identifierChars)
    throw new TraceError(field, `longer than ${LIMITS.identifierChars} characters`);
  return text;
}

function requiredIdentifier(value: string | number, field: string): string {
  if (typeof value === 'number' && !Number.isSafeInteger(value)) {
    throw new TraceError(field, 'this number cannot be read exactly; send it as a string');
  }
  const text = identifier(value, field);
  if (text.trim() === '') throw new TraceError(field, 'is empty');
  return text;
}

/**
 * A label that is too long is truncated, whereas an identifier is rejected: a long span name should not cost its run.
 */
const label = (value: string | number): string => storableName(String(value).slice(0, LIMITS.identifierChars));

const optionalLabel = (value: Sent): string | undefined => (value == null || value === '' ? undefined : label(value));

function oneOf<T extends string>(allowed: readonly T[], value: string, field: string): T {
  if (allowed.includes(value as T)) return value as T;
  const lowerCase = value.trim().toLowerCase() as T;
  if (allowed.includes(lowerCase)) return lowerCase;
  throw new TraceError(field, `expected one of ${allowed.join(', ')}`);
}

function time(value: Sent, field: string): string | undefined {
  if (value == null || value === '') return undefined;
  if (typeof value === 'string' && parseInstant(value)) return value;
  const text = String(value).trim();
  const readable = parseInstant(text) ? text : unixToRfc3339(text);
  if (!readable) throw new TraceError(field, 'expected an RFC 3339 time such as 2026-09-16T09:42:00Z, or a Unix time');
  return readable;
}

/** Empty fields are dropped, so more than the limit may be sent. */
const MAX_SENT_VERSION_FIELDS = 1000;
const tooManyVersions = (): TraceError =>
  new TraceError('versions', `more than ${LIMITS.versionFieldsPerTrace} fields`);

function canonicalVersions(sent: SentTrace['versions']): Trace['versions'] {
  const versions: Trace['versions'] = {};
  let fields = 0;
  for (const field in sent) {
    const value = sent[field];
    if (value == null || value === '' || field === '') continue;
    if (++fields > LIMITS.versionFieldsPerTrace) throw tooManyVersions();
    const name = identifier(field, 'versions');
    versions[name] = identifier(value, `versions.${name}`);
  }
  return versions;
}

/** Normalises the span in place. That is safe because it is the copy that the schema made. */
function canonicalSpan(sent: SentSpan, index: number): Span {
  const span = sent as Span;
  try {
    span.type = oneOf(SPAN_TYPES, sent.type, 'type');
    span.status = sent.status ? oneOf(STATUSES, sent.status, 'status') : sent.error ? 'error' : 'success';
    span.started_at = time(sent.started_at, 'started_at');
    span.ended_at = time(sent.ended_at, 'ended_at');
  } catch (error) {
    const { field, message } = error as TraceError;
    throw new TraceError(`spans[${index}].${field}`, message.slice(`${field}: `.length));
  }
  span.name = optionalLabel(sent.name) ?? span.type;
  if (sent.span_id !== undefined) span.span_id = optionalLabel(sent.span_id);
  if (sent.parent_id !== undefined) span.parent_id = optionalLabel(sent.parent_id);
  if (sent.model != null) span.model = optionalLabel(sent.model);
  if (sent.provider != null) span.provider = optionalLabel(sent.provider);
  if (sent.finish_reason != null) span.finish_reason = optionalLabel(sent.finish_reason);
  return span;
}

function checkToolCount(spans: Span[]): void {
  if (spans.length <= LIMITS.toolsPerTrace) return;
  if (new Set(spans.filter(isToolCall).map((span) => foldIds(span.name))).size > LIMITS.toolsPerTrace) {
    throw new TraceError(
      'spans',
      `more than ${LIMITS.toolsPerTrace} different tools; keep arguments out of tool names`,
    );
  }
}

const valueAt = (value: unknown, path: readonly PropertyKey[]): unknown =>
  path.reduce((parent, key) => (parent as Record<PropertyKey, unknown>)[key], value);

/** Exports from spreadsheets and warehouses quote their numbers. Rewrites them in place, and says whether there were any. */
function unquoteNumbers(value: unknown, issues: readonly z.core.$ZodIssue[]): boolean {
  const quoted = issues.filter((issue) => {
    const sent = valueAt(value, issue.path);
    return (
      issue.code === 'invalid_type' && issue.expected === 'number' && typeof sent === 'string' && JSON_NUMBER.test(sent)
    );
  });
  for (const { path } of quoted) {
    (valueAt(value, path.slice(0, -1)) as Record<PropertyKey, unknown>)[path.at(-1)!] = Number(valueAt(value, path));
  }
  return quoted.length > 0;
}

function shapeError(value: unknown, issue: z.core.$ZodIssue): TraceError {
  if (issue.path.length === 0) return new TraceError(null, 'a trace must be a JSON object');
  const sent = valueAt(value, issue.path);
  const problem = sent == null ? 'is required' : issue.message.replace('Invalid input: ', '');
  return new TraceError(storableName(z.core.toDotPath(issue.path).slice(0, LIMITS.identifierChars)), problem);
}

/**
 * Checked before the schema runs, which would copy every span and field, and build an error for each, before counting
 * them.
 */
function checkCounts({ spans, versions }: Partial<SentTrace>): void {
  if (Array.isArray(spans) && spans.length > LIMITS.spansPerTrace) {
    throw new TraceError('spans', `more than ${LIMITS.spansPerTrace} spans`);
  }
  if (isObject(versions) && Object.keys(versions).length > MAX_SENT_VERSION_FIELDS) throw tooManyVersions();
}

/** Works in place. An id that cannot be used is no reason to lose its run, which can be judged without it. */
function keepUsableIds(sent: JsonObject): void {
  for (const field of ID_FIELDS) if (sent[field] !== undefined) sent[field] = asId(sent[field]);
}

function canonicalTrace(value: unknown): Trace {
  if (isObject(value)) {
    checkCounts(value);
    keepUsableIds(value);
  }
  let parsed = compiledSchema.safeParse(value);
  if (!parsed.success && unquoteNumbers(value, parsed.error.issues)) parsed = compiledSchema.safeParse(value);
  if (!parsed.success) throw shapeError(value, parsed.error.issues[0]!);
  const sent = parsed.data;
  const trace = sent as Trace;
  trace.run_id = requiredIdentifier(sent.run_id, 'run_id');
  trace.agent = requiredIdentifier(sent.agent, 'agent');
  if (trace.agent === '.' || trace.agent === '..')
    throw new TraceError('agent', 'cannot be only dots, which no URL can name');
  trace.status = sent.status ? oneOf(STATUSES, sent.status, 'status') : undefined;
  trace.started_at = time(sent.started_at, 'started_at');
  trace.ended_at = time(sent.ended_at, 'ended_at');
  trace.versions = canonicalVersions(sent.versions);
  trace.spans = sent.spans?.map(canonicalSpan);
  if (trace.spans) checkToolCount(trace.spans);
  return trace;
}

/**
 * Validates one parsed JSON value. Returns a canonical trace within every limit, or an error that says why it is not
 * one.
 */
export function decodeTrace(value: unknown): Trace | TraceError {
  try {
    return fitTrace(canonicalTrace(value));
  } catch (error) {
    if (error instanceof TraceError) return error;
    throw error;
  }
}

/** The run id of something that may not be a valid trace, to name it in a refusal. */
export function claimedRunId(value: unknown): string | null {
  const id = (value as { run_id?: unknown } | null)?.run_id;
  return typeof id === 'string' || typeof id === 'number' ? label(id) : null;
}
