import type { Sign } from './tally.js';
import { own, setOwn } from './usage.js';

export const ARROW = ' → ';
export const MORE = '…';
const LONGEST_PATTERN = 12;
const MAX_PATTERNS = 100;

/**
 * Runs by pattern: the distinct steps in order of first use, with `+` on those that repeat. Past the cap every pattern
 * is cut to fewer steps. Unlike dropping the rare ones, that gives the same counts in any order of arrival.
 */
export interface Patterns {
  depth: number;
  runs: Record<string, number>;
}

export const emptyPatterns = (): Patterns => ({ depth: LONGEST_PATTERN, runs: {} });

export function addPattern({ runs }: Patterns, pattern: string, count: number): void {
  const total = (own(runs, pattern) ?? 0) + count;
  if (total === 0) delete runs[pattern];
  else setOwn(runs, pattern, total);
}

function cutPattern(pattern: string, depth: number): string {
  let end = 0;
  for (let step = 0; step < depth; step++) {
    end = pattern.indexOf(ARROW, end) + ARROW.length;
    if (end < ARROW.length) return pattern;
  }
  return pattern.slice(0, end) + MORE;
}

export function cutPatterns(patterns: Patterns, depth: number): Patterns {
  if (depth >= patterns.depth) return patterns;
  const cut: Patterns = { depth, runs: {} };
  for (const pattern of Object.keys(patterns.runs))
    addPattern(cut, cutPattern(pattern, depth), patterns.runs[pattern]!);
  return cut;
}

function fitsAt(patterns: readonly string[], depth: number): boolean {
  const distinct = new Set<string>();
  return patterns.every((pattern) => distinct.add(cutPattern(pattern, depth)).size <= MAX_PATTERNS);
}

export function capPatterns(patterns: Patterns): void {
  const names = Object.keys(patterns.runs);
  if (names.length <= MAX_PATTERNS) return;
  let depth = 0;
  while (fitsAt(names, depth + 1)) depth++;
  Object.assign(patterns, cutPatterns(patterns, depth));
}

export function addPatterns(into: Patterns, added: Patterns, sign: Sign): void {
  Object.assign(into, cutPatterns(into, added.depth));
  const { runs } = cutPatterns(added, into.depth);
  for (const pattern of Object.keys(runs)) addPattern(into, pattern, sign * runs[pattern]!);
}
