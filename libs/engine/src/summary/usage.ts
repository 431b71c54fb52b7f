import { FOLDED_ID, foldIds } from '@agentdrift/contracts';
import type { Sign } from './tally.js';

/** A share is the name's part of one run's uses, in units of 1 / SHARE_SCALE. */
export type UsageRow = [runs: number, uses: number, shares: number, squaredShares: number];
export const SHARE_SCALE = 1000;

/** How runs use a set of names: tools, transitions or models. */
export interface Usage {
  /** Runs that used any name. */
  runs: number;
  names: Record<string, UsageRow>;
  /** The overflow row, once there are too many names: the total for `from` and every name after it in `byKeepOrder`. */
  other?: { from: string; row: UsageRow };
}

export const emptyUsage = (): Usage => ({ runs: 0, names: {} });
const emptyRow = (): UsageRow => [0, 0, 0, 0];

export const own = <T>(record: Record<string, T>, name: string): T | undefined =>
  Object.hasOwn(record, name) ? record[name] : undefined;

/** Plain assignment would lose the name `__proto__`. */
export function setOwn<T>(record: Record<string, T>, name: string, value: T): T {
  if (name === '__proto__')
    Object.defineProperty(record, name, { value, enumerable: true, writable: true, configurable: true });
  else record[name] = value;
  return value;
}

/**
 * Which names keep their own row must not depend on the order of arrival. Short ones win, since names with ids in them
 * are long.
 */
const byKeepOrder = (a: string, b: string): number => a.length - b.length || (a < b ? -1 : Number(a > b));

export const isOverflow = ({ other }: Usage, name: string): boolean =>
  other !== undefined && byKeepOrder(name, other.from) >= 0;

/** Says whether the name has a row of its own. */
function addTo(usage: Usage, name: string, runs: number, uses: number, shares: number, squares: number): boolean {
  const overflows = isOverflow(usage, name);
  const row = overflows ? usage.other!.row : (own(usage.names, name) ?? setOwn(usage.names, name, emptyRow()));
  row[0] += runs;
  row[1] += uses;
  row[2] += shares;
  row[3] += squares;
  if (row[0] === 0 && !row.some(Boolean)) delete usage.names[name];
  return !overflows;
}

/** Counts one run that used the name `uses` times out of `total`. Says whether the name has a row of its own. */
export function addUse(usage: Usage, name: string, uses: number, total: number): boolean {
  const share = Math.round((SHARE_SCALE * uses) / total);
  return addTo(usage, name, 1, uses, share, share * share);
}

function addRow(usage: Usage, name: string, row: UsageRow, sign: Sign): void {
  addTo(usage, name, sign * row[0], sign * row[1], sign * row[2], sign * row[3]);
}

function overflowFrom(usage: Usage, from: string): void {
  if (isOverflow(usage, from)) return;
  usage.other = { from, row: usage.other?.row ?? emptyRow() };
  for (const [name, row] of Object.entries(usage.names)) {
    if (!isOverflow(usage, name)) continue;
    addRow(usage, name, row, 1);
    delete usage.names[name];
  }
}

export function capUsage(usage: Usage, cap: number): void {
  const names = Object.keys(usage.names);
  if (names.length > cap) overflowFrom(usage, names.sort(byKeepOrder)[cap]!);
}

export function addUsage(into: Usage, added: Usage, sign: Sign): void {
  into.runs += sign * added.runs;
  if (added.other) {
    overflowFrom(into, added.other.from);
    addRow(into, added.other.from, added.other.row, sign);
  }
  for (const name of Object.keys(added.names)) addRow(into, name, added.names[name]!, sign);
}

/**
 * Summaries stored before ids were folded out of names have a row for each id, or have overflowed. Those rows cannot be
 * added up under the folded name. So when both spellings are present, every name with an id is left out.
 */
function withoutMixedSpellings(names: string[]): string[] {
  if (!names.some((name) => name.includes(FOLDED_ID)) || names.every((name) => foldIds(name) === name)) return names;
  return names.filter((name) => !foldIds(name).includes(FOLDED_ID));
}

/** The names that are in neither side's overflow row, in alphabetical order, each with its row on both sides. */
export function pairedRows(a: Usage, b: Usage): [name: string, a: UsageRow, b: UsageRow][] {
  return withoutMixedSpellings([...new Set([...Object.keys(a.names), ...Object.keys(b.names)])])
    .filter((name) => !isOverflow(a, name) && !isOverflow(b, name))
    .sort()
    .map((name) => [name, own(a.names, name) ?? emptyRow(), own(b.names, name) ?? emptyRow()]);
}
