import { ID_FIELDS, type IdField } from './fingerprint.js';

/** Shown in place of a value that may be personal. */
export const WITHHELD = '[withheld]';

const idKey = (name: string): RegExp => new RegExp(`^(?:langfuse[_.]|gen_ai[_.])?${name}[-_. ]?id$`, 'i');

/** The metadata keys that may hold each id, in order of precedence. Postgres queries use these expressions too. */
export const ID_KEYS: Record<IdField, RegExp[]> = {
  conversation_id: ['conversation', 'thread', 'session'].map(idKey),
  user_id: ['(?:end[-_]?)?user'].map(idKey),
};

export const isIdKey = (key: string): boolean =>
  ID_FIELDS.some((field) => ID_KEYS[field].some((pattern) => pattern.test(key)));

/**
 * A keyed hash, stored in place of a text. Equal texts have equal hashes, and without the key a hash reveals nothing.
 */
export type Hash = (text: string) => string;

const HASH = /^\[hash:[\da-f]{24}\]$/;

export const isHash = (text: string): boolean => HASH.test(text);

/**
 * One word of a label. It excludes the punctuation of sentences, email addresses and URL queries, such as `?` and `@`.
 */
const WORD = String.raw`[\p{L}\p{M}\p{N}\p{Sc}_.:/#=+|&*~<>()[\]{},-]+`;
const CAPITALISED = String.raw`(?!\p{Ll})${WORD}`;
const ONE_WORD = new RegExp(`^(?:${WORD})?$`, 'u');
const PHRASE = new RegExp(`^(?:${WORD} ${WORD}|${CAPITALISED} ${CAPITALISED} ${CAPITALISED})$`, 'u');
const LONGEST_PHRASE = 32;
const KEY = new RegExp(`^${WORD}(?: ${WORD}){0,4}$`, 'u');

/** These scripts put no spaces between words, so more than a few of their characters may be a sentence. */
const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hira}\p{sc=Kana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmr}\p{sc=Mymr}`;
const UNSPACED_SENTENCE = new RegExp(`^(?:[^${UNSPACED}]*[${UNSPACED}]){7}`, 'u');

/** Under these keys, even a single word is text that a person wrote, or identifies that person. */
const PERSONAL_KEY = new RegExp(
  `(?:${[
    'question|query|answer|reply|message|(?<!con)text|comment|email|phone|address',
    '(?:first|last|full|sur|display|user|customer|contact|patient)[-_. ]?name',
  ].join('|')})$`,
  'i',
);
const YES_OR_NO = /^(?:true|false|)$/;

export const isLabelKey = (key: string): boolean => KEY.test(key) && !UNSPACED_SENTENCE.test(key);

/**
 * Whether a metadata value reads as the name of a group or a thing, such as `eu-west-1` or `North America`. Any other
 * value is taken for free text.
 */
export function isLabel(key: string, value: string): boolean {
  if (!isLabelKey(key) || PERSONAL_KEY.test(key)) return YES_OR_NO.test(value);
  const isShort = ONE_WORD.test(value) || (value.length <= LONGEST_PHRASE && PHRASE.test(value));
  return isShort && !UNSPACED_SENTENCE.test(value);
}

/**
 * A metadata entry as it may be stored unencrypted: labels and conversation or user ids are kept, and free text is
 * hashed.
 */
export function storedPair(key: string, value: string, hash: Hash): [key: string, value: string] {
  return [isLabelKey(key) ? key : hash(key), isLabel(key, value) || isIdKey(key) ? value : hash(value)];
}

/** Replaces free text in metadata with hashes. Returns the same object if nothing changes, and otherwise a copy. */
export function withTextHashed<Value>(metadata: Record<string, Value>, hash: Hash): Record<string, Value | string> {
  let entries: [string, Value | string][] | undefined;
  let at = 0;
  for (const key in metadata) {
    const value = metadata[key]!;
    const text = String(value ?? '');
    const [storedKey, stored] = storedPair(key, text, hash);
    if (storedKey !== key || stored !== text)
      (entries ??= Object.entries(metadata))[at] = [storedKey, stored === text ? value : stored];
    at++;
  }
  return entries ? Object.fromEntries(entries) : metadata;
}
