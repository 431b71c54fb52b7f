import { Stream } from 'node:stream';
import { types } from 'node:util';
import { warnOnce } from './warn.js';

/** Gives the text to send in place of `text`. `key` is the property that holds it, if there is one. */
export type Mask = (text: string, key: string | undefined) => string;

const CUT_MARK = '…[cut]';
export const MASK_FAILED = '[mask failed]';
/** The server refuses a trace that nests more than 64 deep. */
const MAX_DEPTH = 48;
// oxlint-disable-next-line no-control-regex
const NEEDS_ESCAPE = /["\\\u0000-\u001f\ud800-\udfff]/;
const CREDENTIAL = /^((proxy-)?authorization(_token)?|(set-)?cookies?|(x-)?api[-_]?key|password)$/i;
const LIKELY_CREDENTIAL = /(key|token|secret|password|authorization|cookies?|connection_?string)$/i;

export const quote = (text: string): string => (NEEDS_ESCAPE.test(text) ? JSON.stringify(text) : `"${text}"`);

function head(text: string, chars: number): string {
  const splitsPair = (text.charCodeAt(chars - 1) & 0xfc00) === 0xd800;
  return text.slice(0, Math.max(0, splitsPair ? chars - 1 : chars));
}

export function maskText(mask: Mask | undefined, text: string, key: string | undefined): string {
  if (!mask) return text;
  try {
    const masked: unknown = mask(text, key);
    if (typeof masked === 'string') return masked;
  } catch {
    // The error is not logged, because it may quote the unmasked text.
  }
  warnOnce('mask', 'mask threw or did not return a string, so the text was left out.');
  return MASK_FAILED;
}

export function errorName(error: unknown): string {
  if (!(error instanceof Error || types.isNativeError(error))) return 'Error';
  return error.name === 'Error' ? error.constructor.name || 'Error' : error.name;
}

/**
 * Writes any value as JSON of about `room` characters, keeping its shape. It stops reading when the room is used up,
 * so a huge value costs no more than a small one, and it never throws.
 */
export class Encoder {
  /** Something was left out. */
  cut = false;
  private readonly ancestors: object[] = [];
  /** A client or a connection that is passed as an argument carries credentials that nobody meant to record. */
  private insideInstance = false;

  constructor(
    private room: number,
    private readonly mask: Mask | undefined,
  ) {}

  /** Returns undefined for a value that JSON omits, such as `undefined` itself. */
  write(value: unknown, key?: string): string | undefined {
    switch (typeof value) {
      case 'string':
        if (key !== undefined && (this.insideInstance ? LIKELY_CREDENTIAL : CREDENTIAL).test(key))
          return this.literal('"[redacted]"');
        return this.text(maskText(this.mask, value, key));
      case 'number':
        return Number.isFinite(value) ? this.number(String(value), key) : this.literal('null');
      case 'bigint':
        return this.write(String(value), key);
      case 'boolean':
        return this.literal(value ? 'true' : 'false');
      case 'object':
        return value === null ? this.literal('null') : this.object(value, key);
      default:
        return undefined;
    }
  }

  private literal(json: string): string {
    this.room -= json.length + 1;
    return json;
  }

  private number(digits: string, key: string | undefined): string {
    const masked = maskText(this.mask, digits, key);
    return masked === digits ? this.literal(digits) : this.text(masked);
  }

  private text(text: string): string {
    const { room } = this;
    this.room -= text.length + 3;
    if (text.length <= room) return quote(text);
    this.cut = true;
    return quote(head(text, room) + CUT_MARK);
  }

  private object(value: object, key: string | undefined): string | undefined {
    const { ancestors, insideInstance } = this;
    if (ancestors.includes(value)) return this.literal('"[circular]"');
    if (ancestors.length >= MAX_DEPTH) {
      this.cut = true;
      return this.literal(`"${CUT_MARK}"`);
    }
    ancestors.push(value);
    this.room -= 2;
    try {
      if (Array.isArray(value)) return this.items(value, key);
      const isPlain = Object.getPrototypeOf(value) === Object.prototype && !('toJSON' in value);
      return isPlain ? this.properties(value) : this.instance(value, key);
    } catch {
      return this.literal('"[unreadable]"');
    } finally {
      ancestors.pop();
      this.insideInstance = insideInstance;
    }
  }

  private instance(value: object, key: string | undefined): string | undefined {
    if (ArrayBuffer.isView(value) || types.isAnyArrayBuffer(value)) return this.text(`[${value.byteLength} bytes]`);
    if (types.isNativeError(value)) return this.write(`${errorName(value)}: ${value.message}`, key);
    if (value instanceof Stream) return this.text(`[${value.constructor.name}]`);
    if (types.isSet(value)) return this.items(value, key);
    if (types.isMap(value)) return this.members(value.keys(), (name) => value.get(name));
    if ('toJSON' in value && typeof value.toJSON === 'function') return this.write(value.toJSON(), key);
    const prototype: unknown = Object.getPrototypeOf(value);
    this.insideInstance ||= prototype !== null && Object.getPrototypeOf(prototype) !== null;
    return this.properties(value);
  }

  private items(values: Iterable<unknown>, key: string | undefined): string {
    let json = '[';
    for (const item of values) {
      if (json !== '[') json += ',';
      if (this.room <= 0) {
        this.cut = true;
        return `${json}"${CUT_MARK}"]`;
      }
      json += this.write(item, key) ?? this.literal('null');
    }
    return `${json}]`;
  }

  private properties(value: object): string {
    return this.members(Object.keys(value), (name) => (value as Record<string, unknown>)[name]);
  }

  private members<Key>(keys: Iterable<Key>, read: (key: Key) => unknown): string {
    let json = '';
    for (const key of keys) {
      const name = String(key);
      if (this.insideInstance && name.startsWith('_')) continue;
      const opening = json === '' ? '{' : ',';
      if (this.room < name.length) {
        this.cut = true;
        return `${json}${opening}"…":"[cut]"}`;
      }
      this.room -= name.length + 3;
      const member = this.write(read(key), name);
      if (member !== undefined) json += `${opening}${quote(maskText(this.mask, name, undefined))}:${member}`;
    }
    return json === '' ? '{}' : `${json}}`;
  }
}
