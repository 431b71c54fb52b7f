import { isUtf8 } from 'node:buffer';
import {
  type Hash,
  ID_FIELDS,
  isHash,
  LIMITS,
  type MappedSpan,
  type RedactionSettings,
  type Span,
  type Trace,
  withTextHashed,
} from '@agentdrift/contracts';
import { recordAnswerSignals } from '../answer-signals.js';
import { fitSpan, fitTrace } from '../fit.js';
import type { JsonObject } from '../json-value.js';
import { type Identified, idsOf } from '../metadata-ids.js';
import { TraceError } from '../trace-error.js';
import { CustomPatterns } from './custom-patterns.js';
import { CARDS, EMAILS, isSecretField, marker, type Mask, PHONES, type Rule, SECRETS } from './rules.js';

/** No built-in rule matches a text shorter than this. */
const SHORTEST_MATCH = 6;
/** From this length, testing each rule's hint separately is faster than testing them as one expression. */
const LONG_TEXT = 50;
const MIN_CARD_NUMBER = 1e13;
/**
 * Field names that say the value is an id. One long number in ten passes the Luhn check by chance, and these are not
 * cards.
 */
const ID_FIELD = /^(?!.*card)(?:.*[_.-])?id$|^(?!.*[Cc]ard).*[a-z]I[Dd]$/;
const BARE_NUMBER = /^\d+$/;

const withMarker: Mask = (_match, name) => marker(name);

const isShort = (value: unknown): boolean =>
  typeof value === 'string' ? value.length <= LIMITS.indexedMetadataChars : typeof value !== 'object';

const shortOnly = (metadata: JsonObject): JsonObject =>
  Object.fromEntries(
    Object.entries(metadata).flatMap(([key, value]) => (isShort(key) ? [[key, isShort(value) ? value : null]] : [])),
  );

/** Applies a project's rules to what it sends. Run ids, names and versions stay as they are, and so does every signal. */
export class Redactor {
  private readonly rules: Rule[];
  private readonly anyHint: RegExp;
  private readonly custom: CustomPatterns | undefined;

  constructor(
    readonly settings: RedactionSettings,
    private readonly hash: Hash = () => marker('text'),
  ) {
    const { secrets, cards, emails, phones, patterns } = settings;
    this.rules = [secrets && SECRETS, cards && CARDS, emails && EMAILS, phones && PHONES].flatMap((rule) => rule || []);
    this.anyHint = new RegExp(this.rules.map(({ hint }) => hint.source).join('|') || '(?!)');
    this.custom = patterns.length > 0 ? new CustomPatterns(patterns) : undefined;
  }

  /**
   * Redacts in place. A marker can be longer than what it replaces, so a changed trace is cut to the size limit again.
   */
  trace(trace: Trace): Trace | TraceError {
    this.custom?.begin();
    const { metadata } = trace;
    let changed = this.texts(trace);
    this.ids(trace, metadata);
    if (trace.spans) for (const span of trace.spans) changed = this.texts(span) || changed;
    try {
      return changed ? fitTrace(trace) : trace;
    } catch (error) {
      if (error instanceof TraceError) return error;
      throw error;
    }
  }

  /** Works in place. */
  mappedSpan(span: MappedSpan): void {
    this.custom?.begin();
    const { metadata } = span;
    span.metadata &&= this.metadata(span.metadata);
    this.ids(span, metadata);
    if (span.step && this.texts(span.step)) fitSpan(span.step);
  }

  /**
   * Redacts a message that could not be parsed. Each match is replaced by as many bytes, so that the message can still
   * be resent.
   */
  message(value: Buffer, headers: Record<string, string>): { value: Buffer; headers: Record<string, string> } {
    this.custom?.begin();
    const encoding = isUtf8(value) ? 'utf8' : 'latin1';
    const blank: Mask = (match) => '*'.repeat(Buffer.byteLength(match, encoding));
    const text = value.toString(encoding);
    const asBytes = (kept: string): Buffer => (kept === text ? value : Buffer.from(kept, encoding));
    return {
      headers: this.object(headers) as Record<string, string>,
      value: asBytes(this.settings.store_text ? this.text(text, blank) : ''),
    };
  }

  /** Redacts any JSON value without changing it. Returns the same value if nothing matches, and otherwise a copy. */
  json(value: unknown): unknown {
    this.custom?.begin();
    return this.value(value);
  }

  /** Redacts the texts of a trace or span in place, and returns whether anything changed. */
  private texts(owner: Trace | Span): boolean {
    const span = owner as Span;
    const kept = this.settings.store_text;
    const input = kept ? this.value(owner.input) : undefined;
    const output = kept ? this.value(owner.output) : undefined;
    const error = kept ? this.value(owner.error) : undefined;
    const request = kept ? this.value(span.request) : undefined;
    const metadata = owner.metadata && this.metadata(owner.metadata);
    if (output !== owner.output || request !== span.request) recordAnswerSignals(owner);
    else if (input === owner.input && error === owner.error && metadata === owner.metadata) return false;
    if (span.type === 'guardrail' && owner.metadata?.stage === 'output') metadata!.stage = 'output';
    Object.assign(owner, { input, output, error, metadata }, 'request' in owner && { request });
    return true;
  }

  private metadata(metadata: JsonObject): JsonObject {
    if (this.settings.store_text) return this.object(metadata);
    return withTextHashed(this.object(shortOnly(metadata)), this.hash);
  }

  /** A marker would make everyone the same user, so an id that a rule matches becomes its hash. */
  private ids(owner: Trace | MappedSpan, sentMetadata: Identified['metadata']): void {
    const { conversation_id, user_id, metadata } = owner;
    if (conversation_id === undefined && user_id === undefined && metadata === sentMetadata) return;
    const [sent, left] = [idsOf({ conversation_id, user_id, metadata: sentMetadata }), idsOf(owner)];
    for (const field of ID_FIELDS) {
      const id = sent[field];
      if (id === null) continue;
      const kept = isHash(id) || this.field(field, id) === id ? id : this.hash(id);
      if (kept !== left[field]) owner[field] = kept;
    }
  }

  private value(value: unknown): unknown {
    if (typeof value === 'string') return this.text(value, withMarker);
    if (typeof value === 'number' && (value >= MIN_CARD_NUMBER || this.custom)) {
      const redacted = this.text(String(value), withMarker);
      return redacted === String(value) ? value : redacted;
    }
    if (typeof value !== 'object' || value === null) return value;
    if (!Array.isArray(value)) return this.object(value as JsonObject);
    let list: unknown[] = value;
    for (let at = 0; at < value.length; at++) {
      const item = this.value(value[at]);
      if (item === value[at]) continue;
      if (list === value) list = value.slice();
      list[at] = item;
    }
    return list;
  }

  private object(object: JsonObject): JsonObject {
    let entries: [string, unknown][] | undefined;
    let at = 0;
    for (const key in object) {
      const name = this.text(key, withMarker);
      const value = this.field(key, object[key]);
      if (name !== key || value !== object[key]) (entries ??= Object.entries(object))[at] = [name, value];
      at++;
    }
    return entries ? Object.fromEntries(entries) : object;
  }

  private field(key: string, value: unknown): unknown {
    if (typeof value === 'string' && this.settings.secrets && isSecretField(key, value)) return marker('secret');
    const redacted = this.value(value);
    const isId = redacted === marker('card') && isShort(key) && ID_FIELD.test(key) && BARE_NUMBER.test(String(value));
    return isId ? value : redacted;
  }

  private text(text: string, mask: Mask): string {
    if (text.length >= LONG_TEXT || (text.length >= SHORTEST_MATCH && this.anyHint.test(text))) {
      for (const rule of this.rules) if (rule.hint.test(text)) text = rule.apply(text, mask);
    }
    return this.custom ? this.custom.apply(text, mask) : text;
  }
}
