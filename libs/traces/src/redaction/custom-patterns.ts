import type { CustomPattern } from '@agentdrift/contracts';
import { RE2JS, RE2JSException } from 're2js';
import { marker, type Mask } from './rules.js';

/** The largest compiled pattern allowed. Matching takes up to this many steps per character. */
const LARGEST_PROGRAM = 300;
/**
 * RE2 finds one match in linear time, but finding all matches can be quadratic, so the patterns share a time budget.
 */
const TIME_BUDGET_MS = 1000;
const UNCHECKED = 'unchecked';

/** Why the pattern cannot be used, if it cannot. */
export function patternProblem(pattern: string): string | undefined {
  try {
    const compiled = RE2JS.compile(pattern);
    if (compiled.programSize() > LARGEST_PROGRAM) return 'too large; use smaller repeat counts, or several patterns';
    return compiled.test('') ? 'matches empty text' : undefined;
  } catch (error) {
    if (error instanceof RE2JSException) return `not RE2 syntax (${error.message})`;
    throw error;
  }
}

/** A project's own patterns, on RE2, which never backtracks. */
export class CustomPatterns {
  private readonly patterns: { name: string; compiled: RE2JS }[];
  private readonly markers: RegExp;
  private deadline = Infinity;

  constructor(patterns: readonly CustomPattern[]) {
    this.patterns = patterns.map(({ name, pattern }) => ({ name, compiled: RE2JS.compile(pattern) }));
    const names = ['secret', 'card', 'email', 'phone', UNCHECKED, ...patterns.map(({ name }) => name)];
    this.markers = new RegExp(`(${names.map((name) => `\\${marker(name)}`).join('|')})`);
  }

  /** Starts the time budget for one trace, span or message. Text that is not checked in time is redacted whole. */
  begin(): void {
    this.deadline = performance.now() + TIME_BUDGET_MS;
  }

  /** Leaves markers as they are, so that text which is redacted twice comes out the same. */
  apply(text: string, mask: Mask): string {
    for (const { name, compiled } of this.patterns) {
      const parts = text.includes('[redacted:') ? text.split(this.markers) : [text];
      text = parts.map((part, at) => (at % 2 || !part ? part : this.replace(part, name, compiled, mask))).join('');
    }
    return text;
  }

  private replace(text: string, name: string, compiled: RE2JS, mask: Mask): string {
    if (performance.now() > this.deadline) return mask(text, UNCHECKED);
    if (!compiled.test(text)) return text;
    let [result, copied] = ['', 0];
    for (const matcher = compiled.matcher(text); matcher.find();) {
      const [start, end] = [matcher.start(), matcher.end()];
      if (end > start) {
        result += text.slice(copied, start) + mask(text.slice(start, end), name);
        copied = end;
      }
      if (performance.now() > this.deadline) return result + mask(text.slice(copied), UNCHECKED);
    }
    return result + text.slice(copied);
  }
}
