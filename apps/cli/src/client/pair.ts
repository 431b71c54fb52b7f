import { CliError } from '../cli-error.js';

/** Splits at the first `=`. `form` describes the expected input in the error message. */
export function splitPair(text: string, form: string): [string, string] {
  const at = text.indexOf('=');
  if (at < 1) throw new CliError(`Expected ${form}, not "${text}".`);
  return [text.slice(0, at), text.slice(at + 1)];
}
