import type { Fingerprint } from './fingerprint.js';
import { LIMITS } from './limits.js';

/**
 * Replaces an id in the name of a tool or step. The brackets are ones that no framework uses in its route templates.
 */
export const FOLDED_ID = '«id»';

/** Once a run has too many distinct tools, steps or models, further ones are counted under this name. */
export const OTHER_NAMES = '«other»';

const MAY_HOLD_ID = /[\d@?]/;
const QUERY_VALUE = /(?<=[?&][\w.[\]-]{1,40}=)[^&\s]+/g;
const EMAIL = /(?<![\w.+-])[\w.+-]+@[a-z\d-]+(?:\.[a-z\d-]+)*\.[a-z]{2,}/gi;
const UUID = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/gi;
/** A date that is joined to a word is a version, as in `gpt-4o-2024-08-06`. */
const DATE = /(?<![\w@-])\d{4}-\d\d-\d\d(?:T[\d:.]+Z?)?/g;
const IP_ADDRESS = /(?<![\w.])\d{1,3}(?:\.\d{1,3}){3}(?![\w.])/g;
const TOKEN = /[a-z\d]+/gi;
const ADJOINING_IDS = new RegExp(`${FOLDED_ID}(?:[-_.:]${FOLDED_ID})+`, 'g');

const YEAR_OR_DAY = /^20[0-3]\d(?:[01]\d[0-3]\d)?$/;
const HEXADECIMAL = /^[\da-f]+$/i;
const WORD = /[A-Z]?[a-z]{3,}|[A-Z][a-z]{2}|[A-Z]{3,}(?![a-z])/g;
const VOWEL = /[aeiouy]/i;

/** Tells a generated id from a name such as `getS3Object`, which is mostly words and has digits in few places. */
function looksGenerated(token: string): boolean {
  if (token.length >= 16 && token.match(/\d+/g)!.length >= 3) return true;
  const words = token.match(WORD)?.filter((word) => VOWEL.test(word)) ?? [];
  return words.join('').length < token.length / 2;
}

/** A token in an argument's position (a path segment, or after `#` or `=`) is taken for an id on weaker evidence. */
function isId(token: string, before: string): boolean {
  if (!/\d/.test(token)) return false;
  const isArgument = before === '/' || before === '#' || before === '=';
  if (/^\d+$/.test(token)) return isArgument || (token.length >= 4 && !YEAR_OR_DAY.test(token));
  if (HEXADECIMAL.test(token) && token.length >= (isArgument ? 4 : 6)) return true;
  return /\d{5}/.test(token) || (token.length >= 8 && looksGenerated(token));
}

/** The name with each id in it replaced: `GET /orders/8f3a9c` becomes `GET /orders/«id»`. */
export function foldIds(name: string): string {
  if (!MAY_HOLD_ID.test(name)) return name;
  const folded = name
    .replace(QUERY_VALUE, FOLDED_ID)
    .replace(EMAIL, FOLDED_ID)
    .replace(UUID, FOLDED_ID)
    .replace(DATE, FOLDED_ID)
    .replace(IP_ADDRESS, FOLDED_ID)
    .replace(TOKEN, (token, at: number, text: string) => (isId(token, text.charAt(at - 1)) ? FOLDED_ID : token))
    .replace(ADJOINING_IDS, FOLDED_ID);
  // Replacing one id can expose another that was joined to it, so repeat until nothing changes.
  return folded === name ? name : foldIds(folded);
}

type Names = Pick<Fingerprint, 'tools' | 'trajectory' | 'models'>;

const charsIn = (names: readonly string[]): number => names.reduce((sum, name) => sum + name.length, 0);

const isPlain = ({ tools, trajectory, models }: Names): boolean =>
  tools.length + trajectory.length <= LIMITS.stepNamesPerRun &&
  charsIn(trajectory) + charsIn(tools.map(([name]) => name)) <= LIMITS.stepNameCharsPerRun &&
  models.length <= LIMITS.modelsPerRun &&
  !trajectory.some((name) => MAY_HOLD_ID.test(name)) &&
  !tools.some(([name]) => MAY_HOLD_ID.test(name));

/**
 * Replaces the ids in the run's tool and step names, and caps the number of distinct names, which bounds a
 * fingerprint's size. It is idempotent, so it can also be applied to runs that were stored before names were folded.
 */
export function foldNames<Run extends Names>(run: Run): Run {
  if (isPlain(run)) return run;
  const kept = new Set(['llm', OTHER_NAMES]);
  const max = kept.size + LIMITS.stepNamesPerRun;
  let room: number = LIMITS.stepNameCharsPerRun;
  const renamed = new Map<string, string>();
  const rename = (name: string): string => {
    let folded = renamed.get(name);
    if (folded !== undefined) return folded;
    folded = foldIds(name);
    if (!kept.has(folded) && (kept.size === max || folded.length > room)) folded = OTHER_NAMES;
    if (!kept.has(folded)) room -= folded.length;
    kept.add(folded);
    renamed.set(name, folded);
    return folded;
  };
  const trajectory = run.trajectory.map(rename);
  const tools = new Map<string, number>();
  for (const [name, calls] of run.tools) tools.set(rename(name), (tools.get(rename(name)) ?? 0) + calls);
  const models =
    run.models.length > LIMITS.modelsPerRun ? [...run.models.slice(0, LIMITS.modelsPerRun), OTHER_NAMES] : run.models;
  return { ...run, tools: [...tools], trajectory, models };
}
