import { own, setOwn } from './usage.js';
import type { Sign } from './tally.js';

/** Users are hashed into this many groups, and so are conversations. Time is cut into at most this many slices. */
export const GROUPS = 32;
const NARROWEST_SLICE_MS = 1024;

export const GROUPINGS = ['users', 'conversations', 'slices'] as const;
export type Grouping = (typeof GROUPINGS)[number];

/** The keys of the non-empty groups, in ascending order. A slice's key is its Unix start time divided by `sliceMs`. */
export interface Layout extends Record<Grouping, number[]> {
  sliceMs: number;
}

/**
 * One total per group: users first, then conversations, then slices. `'runs'` is shorthand for a column equal to
 * `Groups.runs`.
 */
export type Column = number[] | 'runs';

export const NAME_TABLES = ['tools', 'transitions', 'models'] as const;
export type NameTable = (typeof NAME_TABLES)[number];
export const TABLES = ['counts', 'sums', ...NAME_TABLES] as const;
export type Table = (typeof TABLES)[number];

/**
 * A summary's totals broken down by group of users, group of conversations and time slice. The spread between groups
 * shows how correlated runs are, which the random-groups and batch-means estimators of variance need. Every run is in
 * one slice, and also in a group of users or conversations if it has that id. `counts` and `sums` hold the number and
 * the sum of the values of each signal or mix. The other tables count the runs that have each name.
 */
export interface Groups extends Layout, Record<Table, Record<string, Column>> {
  runs: number[];
  /** For the projections of a mix, which have no tally: the sum of squares over all groups. */
  squares: Record<string, number>;
}

/** FNV-1a, then MurmurHash3's finaliser so that ids which count up spread evenly. Stored summaries depend on it. */
export function hashOf(text: string): number {
  let hash = 0x811c9dc5;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
  hash = Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35);
  return (hash ^ (hash >>> 16)) >>> 0;
}

const ascending = (keys: Iterable<number>): number[] => [...new Set(keys)].sort((x, y) => x - y);
const sizeOf = ({ users, conversations, slices }: Layout): number =>
  users.length + conversations.length + slices.length;
export const zeros = (length: number): number[] => Array<number>(length).fill(0);

/** Slices double in width until they are few enough, which gives the same slices in any order of arrival. */
export function layoutOf(keys: Record<Grouping, Iterable<number>>, sliceMs = NARROWEST_SLICE_MS): Layout {
  let slices = ascending(keys.slices);
  for (; slices.length > GROUPS; sliceMs *= 2)
    slices = slices.map((slice) => Math.floor(slice / 2)).filter((slice, at, all) => slice !== all[at - 1]);
  return { sliceMs, users: ascending(keys.users), conversations: ascending(keys.conversations), slices };
}

export const narrowestSlice = (time: number): number => Math.floor(time / NARROWEST_SLICE_MS);
export const widerSlice = (slice: number, toMs: number, fromMs = NARROWEST_SLICE_MS): number =>
  Math.floor((slice * fromMs) / toMs);

/** Where a grouping's totals begin in a column. */
export const offsetOf = ({ users, conversations }: Layout, grouping: Grouping): number =>
  grouping === 'users' ? 0 : users.length + (grouping === 'slices' ? conversations.length : 0);

export const emptyGroups = (layout: Layout): Groups => ({
  ...layout,
  runs: zeros(sizeOf(layout)),
  squares: {},
  counts: {},
  sums: {},
  tools: {},
  transitions: {},
  models: {},
});

export function columnOf(groups: Groups, table: Table, name: string): readonly number[] {
  const column = own(groups[table], name) ?? zeros(groups.runs.length);
  return column === 'runs' ? groups.runs : column;
}

/** Stores a column in its shortest form, so that equal totals are equal JSON. */
export function setColumn(groups: Groups, table: Table, name: string, totals: number[]): void {
  if (!totals.some(Boolean)) delete groups[table][name];
  else setOwn(groups[table], name, totals.every((total, at) => total === groups.runs[at]) ? 'runs' : totals);
}

/** For each of the groups of `from`, its position in a column of `to`, or -1. */
function positionsIn(to: Layout, from: Layout): number[] {
  const positions: number[] = [];
  for (const grouping of GROUPINGS) {
    for (const key of from[grouping]) {
      const at = to[grouping].indexOf(grouping === 'slices' ? widerSlice(key, to.sliceMs, from.sliceMs) : key);
      positions.push(at < 0 ? at : offsetOf(to, grouping) + at);
    }
  }
  return positions;
}

function addColumn(into: number[], added: readonly number[], positions: readonly number[], sign: Sign): number[] {
  for (let at = 0; at < added.length; at++) if (positions[at]! >= 0) into[positions[at]!]! += sign * added[at]!;
  return into;
}

/** Adds to `into` in place, skipping the groups that its layout lacks. */
function addColumns(into: Groups, added: Groups, sign: Sign): Groups {
  const positions = positionsIn(into, added);
  const runsBefore = into.runs.slice();
  addColumn(into.runs, added.runs, positions, sign);
  for (const name in added.squares) {
    into.squares[name] = (into.squares[name] ?? 0) + sign * added.squares[name]!;
    if (into.squares[name] === 0) delete into.squares[name];
  }
  const wasEmpty = !runsBefore.some(Boolean);
  const isEmpty = !into.runs.some(Boolean);
  for (const table of TABLES) {
    for (const name of Object.keys(into[table])) {
      if (!Object.hasOwn(added[table], name)) {
        const column = into[table][name]!;
        setColumn(into, table, name, column === 'runs' ? runsBefore.slice() : column);
      }
    }
    for (const name of Object.keys(added[table])) {
      const column = own(into[table], name);
      if (added[table][name] === 'runs' && !isEmpty && (column ? column === 'runs' : wasEmpty)) {
        setOwn(into[table], name, 'runs');
        continue;
      }
      const totals = column === 'runs' ? runsBefore.slice() : (column ?? zeros(runsBefore.length));
      setColumn(into, table, name, addColumn(totals, columnOf(added, table, name), positions, sign));
    }
  }
  return into;
}

/** Only the groups whose positions pass the test. Undefined if none does. */
export function filterGroups(groups: Groups, keep: (position: number) => boolean): Groups | undefined {
  const [users, conversations, slices] = GROUPINGS.map((grouping) =>
    groups[grouping].filter((_, at) => keep(offsetOf(groups, grouping) + at)),
  ) as [number[], number[], number[]];
  const layout = { sliceMs: groups.sliceMs, users, conversations, slices };
  if (sizeOf(layout) === 0) return undefined;
  return sizeOf(layout) === sizeOf(groups) ? groups : addColumns(emptyGroups(layout), groups, 1);
}

/** A group with no runs is kept if it has other totals, as in the stored difference between two revisions of a run. */
function withoutEmptyGroups(groups: Groups): Groups | undefined {
  if (groups.runs.every(Boolean)) return groups;
  const columns = [groups.runs, ...TABLES.flatMap((table) => Object.values(groups[table]))];
  return filterGroups(groups, (at) => columns.some((column) => column !== 'runs' && column[at] !== 0));
}

/** May change `into`. The result shares nothing with `added`. Taking runs out does not make slices narrower again. */
export function addGroups(into: Groups | undefined, added: Groups, sign: Sign): Groups | undefined {
  const parts = into ? [into, added] : [added];
  const sliceMs = Math.max(...parts.map((part) => part.sliceMs));
  let sum = into;
  if (!sum || sum.sliceMs < sliceMs || positionsIn(sum, added).includes(-1)) {
    const keys = {
      users: parts.flatMap((part) => part.users),
      conversations: parts.flatMap((part) => part.conversations),
      slices: parts.flatMap((part) => part.slices.map((slice) => widerSlice(slice, sliceMs, part.sliceMs))),
    };
    sum = emptyGroups(layoutOf(keys, sliceMs));
    if (into) addColumns(sum, into, 1);
  }
  return withoutEmptyGroups(addColumns(sum, added, sign));
}
