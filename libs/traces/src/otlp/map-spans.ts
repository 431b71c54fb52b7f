import { type IdField, type LateScore, LIMITS, type MappedSpan, type Span } from '@agentdrift/contracts';
import { fitSpan } from '../fit.js';
import { storableName } from '../identifier.js';
import { fromJson, isObject } from '../json-value.js';
import { idsInMetadata } from '../metadata-ids.js';
import { TraceError } from '../trace-error.js';
import type { Role } from './dialects.js';
import { type NormalisedAttributes, normaliseAttributes, unflattenList } from './normalise-attributes.js';
import { addModelCall } from './model-call.js';
import { type Attributes, isTraceId, OtlpError, type OtlpRequest, type OtlpSpan } from './otlp-span.js';
import { addUsage } from './span-usage.js';

export interface MappedRequest {
  spans: MappedSpan[];
  /** Evaluations of other traces, which this request's spans link to. */
  scores: LateScore[];
  /** The reason for each span that was refused. */
  rejected: string[];
}

type Resource = Pick<MappedSpan, 'service' | 'resource_versions' | 'metadata'>;

const SERVER_KIND = 2;
const CONSUMER_KIND = 5;
const REMOTE_PARENT = 0x300;
const EMBEDDING_MODEL = /embed/i;
const FAILED_VERDICT = /^(?:error|failed)$/i;
const ATTRIBUTE_EVENTS = /^gen_ai\.(?:content\.(?:prompt|completion)|client\.inference\.operation\.details)$/;
const VERSION_METADATA = /^(?:\w+_version|git_commit|environment)$/;
/** The metadata keys that LangChain and LangGraph use internally. */
const FRAMEWORK_METADATA = /^(?:ls_|lc_|langgraph_|checkpoint_)/;
const LARGEST_SCORE = 1e12;
/** More scores than this on one span are replaced by their mean, so that the span fits in a message. */
const MAX_SCORES = 1000;
/** A resource is sent once, but each of its spans carries a copy of its versions and metadata from here on. */
const MAX_COPIED_CHARS = LIMITS.bodyBytes;

function label(value: unknown): string | undefined {
  if (typeof value !== 'string' && typeof value !== 'number' && typeof value !== 'boolean') return undefined;
  const text = String(value).slice(0, LIMITS.identifierChars);
  return text.trim() === '' ? undefined : storableName(text).slice(0, LIMITS.identifierChars).toWellFormed();
}

function labels(entries: [string, unknown][], max: number): Record<string, string> | undefined {
  if (entries.length === 0) return undefined;
  const readable = entries.map(([key, value]) => [label(key), label(value)]).filter(([key, value]) => key && value);
  return Object.fromEntries(readable.slice(0, max));
}

const entriesOf = (normalised: NormalisedAttributes, family: 'versions' | 'metadata'): [string, unknown][] =>
  Object.entries(normalised[family]).concat(
    (normalised.families[family] ?? []).map(([path, value]) => [path.join('.'), value]),
  );

/** A dedicated id attribute takes precedence over free-form metadata whose key looks like an id's. */
function spanIds(normalised: NormalisedAttributes, metadata: [string, unknown][]): Pick<MappedSpan, IdField> {
  if (metadata.length === 0 && !normalised.families.context) return {};
  const context = (normalised.families.context ?? []).map(([path, value]): [string, unknown] => [
    path.join('.'),
    value,
  ]);
  const [meant, freeForm] = [
    idsInMetadata(normalised.metadata),
    idsInMetadata(Object.fromEntries(context.concat(metadata))),
  ];
  return {
    conversation_id: meant.conversation_id ?? freeForm.conversation_id ?? undefined,
    user_id: meant.user_id ?? freeForm.user_id ?? undefined,
  };
}

/** Ids, versions and metadata. Free-form metadata that is named like a version field is taken as one. */
function labelsOf(normalised: NormalisedAttributes): Pick<MappedSpan, 'versions' | 'metadata' | IdField> {
  const freeForm = fromJson(normalised.fields.metadata);
  const metadata = entriesOf(normalised, 'metadata')
    .concat(isObject(freeForm) ? Object.entries(freeForm) : [])
    .filter(([key]) => !FRAMEWORK_METADATA.test(key));
  const isVersion = ([key]: [string, unknown]): boolean => VERSION_METADATA.test(key);
  const { conversation_id, user_id } = spanIds(normalised, metadata);
  return {
    conversation_id,
    user_id,
    versions: labels(
      metadata.filter(isVersion).concat(entriesOf(normalised, 'versions')),
      LIMITS.versionFieldsPerTrace,
    ),
    metadata: labels(
      metadata.filter((entry) => !isVersion(entry)),
      LIMITS.indexedMetadataKeys,
    ),
  };
}

function describeResource(attributes: Attributes): Resource {
  const normalised = normaliseAttributes(attributes);
  const { versions, metadata } = labelsOf(normalised);
  const service = label(normalised.fields.agent) ?? label(attributes.get('service.name')) ?? 'unknown_service';
  return { service, resource_versions: versions, metadata };
}

/** Older instrumentations name no operation, and are known by what they record. */
function roleOf({ role, fields }: NormalisedAttributes, { attributes, name }: OtlpSpan): Role | undefined {
  if (role) return role;
  if (attributes.has('gen_ai.tool.name')) return 'tool';
  if (name === 'agent run' && fields.agent !== undefined) return 'agent';
  if (attributes.has('gen_ai.operation.name')) return 'chain';
  const model = label(fields.model ?? fields.requestedModel);
  if (model !== undefined) return EMBEDDING_MODEL.test(model) ? 'embedding' : 'llm';
  return fields.inputTokens === undefined ? undefined : 'chain';
}

function errorOf({ events, statusMessage, attributes }: OtlpSpan): string | undefined {
  const exception = events.findLast(({ name }) => name === 'exception')?.attributes;
  const error = statusMessage || (exception?.get('exception.message') ?? attributes.get('error.type'));
  return typeof error === 'string' ? error : undefined;
}

function stepOf(source: OtlpSpan, normalised: NormalisedAttributes, role: Exclude<Role, 'ignored'>): Span {
  const { fields } = normalised;
  const type = role === 'agent' || role === 'chain' || role === 'embedding' ? 'custom' : role;
  const ownName = role === 'embedding' ? 'embeddings' : role === 'llm' ? undefined : label(fields.name);
  const step: Span = { type, name: ownName ?? label(source.name) ?? type, status: 'success' };
  const judgedFailed = typeof fields.verdict === 'string' && FAILED_VERDICT.test(fields.verdict);
  // OpenInference has no verdict field, and marks a guardrail that tripped as an error.
  if (judgedFailed || source.failed) step.status = role === 'guardrail' ? 'blocked' : 'error';
  if (step.status !== 'success') step.error = errorOf(source);
  step.model = label(fields.model ?? fields.requestedModel);
  step.provider = label(fields.provider);
  addUsage(step, normalised);
  if (role === 'llm') {
    addModelCall(step, normalised, source);
    step.finish_reason = label(step.finish_reason);
  } else if (role !== 'embedding') {
    step.input = fields.input ?? fields.inputMessages;
    step.output = fields.output ?? fields.outputText ?? fields.outputObject ?? fromJson(fields.outputMessages);
  }
  fitSpan(step);
  return step;
}

function scoresOf({ events }: OtlpSpan, { families }: NormalisedAttributes): number[] {
  if (events.length === 0 && !families.scores) return [];
  const inEvents = events.map(({ attributes }) => attributes.get('gen_ai.evaluation.score.value'));
  const inAttributes = unflattenList(families.scores)?.map((item) => (isObject(item) ? item.score : undefined));
  const scores = inEvents
    .concat(inAttributes)
    .filter((score): score is number => typeof score === 'number' && Math.abs(score) <= LARGEST_SCORE);
  return scores.length > MAX_SCORES ? [meanScore(scores)] : scores;
}

export const meanScore = (scores: number[]): number => scores.reduce((a, b) => a + b) / scores.length;

function mapSpan(source: OtlpSpan, resource: Resource, lateScores: LateScore[]): MappedSpan {
  for (const { name, attributes } of source.events) {
    if (ATTRIBUTE_EVENTS.test(name)) for (const [key, value] of attributes) source.attributes.set(key, value);
  }
  const normalised = normaliseAttributes(source.attributes);
  const role = roleOf(normalised, source);
  const { versions, metadata, conversation_id, user_id } = labelsOf(normalised);
  const scores = scoresOf(source, normalised);
  const judged = scores.length > 0 ? source.linkedTraceIds.filter((id) => isTraceId(id) && id !== source.traceId) : [];
  const score = judged.length > 0 ? meanScore(scores) : NaN;
  for (const run_id of judged) lateScores.push({ run_id, score });
  const { kind, flags, parentId } = source;
  const remoteParent = kind === SERVER_KIND || kind === CONSUMER_KIND || (flags & REMOTE_PARENT) === REMOTE_PARENT;
  const step = role && role !== 'ignored' && judged.length === 0 ? stepOf(source, normalised, role) : undefined;
  return {
    trace_id: source.traceId,
    span_id: source.spanId,
    parent_id: parentId || undefined,
    start: source.start,
    end: source.end,
    entry: !parentId || remoteParent || undefined,
    invocation: role === 'agent' || undefined,
    failed: source.failed || undefined,
    service: resource.service,
    agent: label(normalised.fields.agent),
    conversation_id,
    user_id: user_id ?? label(normalised.fields.requestUser),
    versions,
    resource_versions: resource.resource_versions,
    metadata: resource.metadata ? { ...resource.metadata, ...metadata } : metadata,
    scores: scores.length > 0 && judged.length === 0 ? scores : undefined,
    response_id: label(normalised.fields.responseId),
    step,
  };
}

/** Translates each span out of its dialect, and cuts its text to the limits. */
export function mapSpans({ spans, rejected }: OtlpRequest): MappedRequest {
  const mapped: MappedRequest = { spans: [], scores: [], rejected: [...rejected] };
  const resources = new Map<Attributes, { resource: Resource; chars: number }>();
  let copiedChars = 0;
  for (const span of spans) {
    if (!resources.has(span.resource)) {
      const resource = describeResource(span.resource);
      resources.set(span.resource, { resource, chars: JSON.stringify(resource).length });
    }
    const { resource, chars } = resources.get(span.resource)!;
    if ((copiedChars += chars) > MAX_COPIED_CHARS)
      throw new OtlpError("it has too many spans for the size of its resources' attributes; send smaller exports");
    try {
      mapped.spans.push(mapSpan(span, resource, mapped.scores));
    } catch (error) {
      // JSON inside an attribute can nest deeply enough to overflow the stack when it is written again.
      if (!(error instanceof TraceError || error instanceof RangeError)) throw error;
      mapped.rejected.push(`an attribute holds JSON nested deeper than ${LIMITS.nestingDepth} levels`);
    }
  }
  return mapped;
}
