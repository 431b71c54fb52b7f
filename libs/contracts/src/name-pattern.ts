/** Matches a name against a pattern in which `*` is a wildcard and every other character is literal. */
export function matchesPattern(pattern: string, name: string): boolean {
  const [first, ...middle] = pattern.split('*') as [string, ...string[]];
  const last = middle.pop();
  if (last === undefined) return name === first;
  if (!name.startsWith(first)) return false;
  let from = first.length;
  for (const part of middle) {
    const at = name.indexOf(part, from);
    if (at < 0) return false;
    from = at + part.length;
  }
  return name.length - last.length >= from && name.endsWith(last);
}
