// oxlint-disable-next-line no-control-regex
const UNSTORABLE = /[\0\p{Surrogate}]/gu;

/**
 * A name as it is stored and looked up. Postgres holds neither NUL nor a lone surrogate, so each is spelt out as
 * `\uXXXX`, which keeps different names different.
 */
export function storableName(name: string): string {
  if (name.isWellFormed() && !name.includes('\0')) return name;
  return name.replace(UNSTORABLE, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
}
