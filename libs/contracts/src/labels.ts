import { ID_FIELDS, type IdField } from './fingerprint.js';

/** Stands for a value that exists, and is not shown. */
export const WITHHELD = '[withheld]';

const idKey = (name: string): RegExp => new RegExp(`^(?:langfuse[_.]|gen_ai[_.])?${name}[-_. ]?id$`, 'i');

/** The metadata keys that hold each id; an earlier one is believed. Postgres reads these expressions too. */
export const ID_KEYS: Record<IdField, RegExp[]> = {
  conversation_id: ['conversation', 'thread', 'session'].map(idKey),
  user_id: ['(?:end[-_]?)?user'].map(idKey),
};

export const isIdKey = (key: string): boolean =>
  ID_FIELDS.some((field) => ID_KEYS[field].some((pattern) => pattern.test(key)));

/** Gives what is stored in place of a text: the same for equal texts, and of no use to anyone without its key. */
export type Hash = (text: string) => string;

const HASH = /^\[hash:[\da-f]{24}\]$/;

export const isHash = (text: string): boolean => HASH.test(text);

/** Has none of the marks of a sentence, an email address or a URL's query. */
const WORD = String.raw`[\p{L}\p{M}\p{N}\p{Sc}_.:/#=+|&*~<>()[\]{},-]+`;
const CAPITALISED = String.raw`(?!\p{Ll})${WORD}`;
const ONE_WORD = new RegExp(`^(?:${WORD})?$`, 'u');
const PHRASE = new RegExp(`^(?:${WORD} ${WORD}|${CAPITALISED} ${CAPITALISED} ${CAPITALISED})$`, 'u');
const LONGEST_PHRASE = 32;
const KEY = new RegExp(`^${WORD}(?: ${WORD}){0,4}$`, 'u');

/** These scripts put no spaces between words, so more than a few of their characters may be a sentence. */
const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hira}\p{sc=Kana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmr}\p{sc=Mymr}`;
const UNSPACED_SENTENCE = new RegExp(`^(?:[^${UNSPACED}]*[${UNSPACED}]){7}`, 'u');

/** Under these keys, even one word is something that a person wrote, or says who they are. */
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

/** A metadata key and its value, as they may be stored unencrypted. Ids stay, like the run's own. */
export function storedPair(key: string, value: string, hash: Hash): [key: string, value: string] {
  return [isLabelKey(key) ? key : hash(key), isLabel(key, value) || isIdKey(key) ? value : hash(value)];
}

/** Metadata with hashes in place of its free text. It is copied if it changes, and is otherwise given back itself. */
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
