import type { Sign } from './tally.js';
import { own, setOwn } from './usage.js';

export const ARROW = ' → ';
export const MORE = '…';
const LONGEST_PATTERN = 12;
const MOST_PATTERNS = 100;

/**
 * Runs by pattern: the distinct steps in order of first use, with `+` on those that repeat. Past the cap every pattern
 * is cut to fewer steps. Unlike dropping the rare ones, that gives the same counts in any order of arrival.
 */
export interface Patterns {
  depth: number;
  runs: Record<string, number>;
}

export const emptyPatterns = (): Patterns => ({ depth: LONGEST_PATTERN, runs: {} });

/** Says whether the pattern is new. */
export function addPattern({ runs }: Patterns, pattern: string, count: number): boolean {
  const known = own(runs, pattern);
  const total = (known ?? 0) + count;
  if (total === 0) delete runs[pattern];
  else setOwn(runs, pattern, total);
  return known === undefined;
}

export function cutPatterns(patterns: Patterns, depth: number): Patterns {
  if (depth >= patterns.depth) return patterns;
  const cut: Patterns = { depth, runs: {} };
  for (const [pattern, count] of Object.entries(patterns.runs)) {
    const steps = pattern.split(ARROW);
    addPattern(cut, steps.length > depth ? [...steps.slice(0, depth), MORE].join(ARROW) : pattern, count);
  }
  return cut;
}

export function capPatterns(patterns: Patterns): void {
  while (Object.keys(patterns.runs).length > MOST_PATTERNS) {
    Object.assign(patterns, cutPatterns(patterns, patterns.depth - 1));
  }
}

export function addPatterns(into: Patterns, added: Patterns, sign: Sign): void {
  Object.assign(into, cutPatterns(into, added.depth));
  const { runs } = cutPatterns(added, into.depth);
  for (const pattern of Object.keys(runs)) addPattern(into, pattern, sign * runs[pattern]!);
}
