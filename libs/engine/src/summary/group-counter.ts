import type { Fingerprint } from '@agentdrift/contracts';
import {
  emptyGroups,
  type Grouping,
  GROUPS,
  type Groups,
  hashOf,
  layoutOf,
  NAME_TABLES,
  type NameTable,
  narrowestSlice,
  offsetOf,
  setColumn,
  type Table,
  TABLES,
  widerSlice,
  zeros,
} from './groups.js';

export type MixTable = 'tools' | 'transitions';

/**
 * Storing every name's share for every group would triple a summary's size. Instead, each run's mix is reduced to two
 * random projections: each name gets two weights from its hash, and the run gets the share-weighted mean of each.
 */
export const PROJECTIONS: Record<MixTable, readonly [string, string]> = {
  tools: ['tool_mix_1', 'tool_mix_2'],
  transitions: ['transition_mix_1', 'transition_mix_2'],
};

const groupOf = (id: string | null): number => (id ? hashOf(id) % GROUPS : -1);

/** Builds the per-group totals for a batch of runs. Call `begin` for each run, then add that run's values. */
export class GroupCounter {
  private readonly groups: Groups;
  private readonly keys: Record<Grouping, number[]>;
  private readonly columns = Object.fromEntries(TABLES.map((table) => [table, new Map()])) as Record<
    Table,
    Map<string, number[]>
  >;
  private user = -1;
  private conversation = -1;
  private slice = -1;
  private firstProjection = 0;
  private secondProjection = 0;

  constructor(runs: readonly Fingerprint[]) {
    this.keys = {
      users: runs.map((run) => groupOf(run.user_id)),
      conversations: runs.map((run) => groupOf(run.conversation_id)),
      slices: runs.map((run) => narrowestSlice(run.started_at)),
    };
    const known = (keys: number[]): number[] => keys.filter((key) => key >= 0);
    const { users, conversations, slices } = this.keys;
    this.groups = emptyGroups(layoutOf({ users: known(users), conversations: known(conversations), slices }));
  }

  begin(index: number): void {
    const { keys, groups } = this;
    this.user = this.position('users', keys.users[index]!);
    this.conversation = this.position('conversations', keys.conversations[index]!);
    this.slice = this.position('slices', widerSlice(keys.slices[index]!, groups.sliceMs));
    this.addTo(groups.runs, 1);
  }

  add(table: Table, name: string, amount: number): void {
    if (amount === 0) return;
    let column = this.columns[table].get(name);
    if (!column) this.columns[table].set(name, (column = zeros(this.groups.runs.length)));
    this.addTo(column, amount);
  }

  /** Adds one name of the current run's mix. Call `endMix` after the last. */
  addToMix(hash: number, share: number): void {
    this.firstProjection += share * (hash & 0xff);
    this.secondProjection += share * (hash >>> 24);
  }

  endMix(table: MixTable): void {
    const [first, second] = PROJECTIONS[table];
    this.add('counts', table, 1);
    this.addProjection(first, Math.round(this.firstProjection));
    this.addProjection(second, Math.round(this.secondProjection));
    this.firstProjection = this.secondProjection = 0;
  }

  finish(isOverflow: (table: NameTable, name: string) => boolean): Groups {
    for (const table of NAME_TABLES) {
      for (const name of this.columns[table].keys()) if (isOverflow(table, name)) this.columns[table].delete(name);
    }
    for (const table of TABLES) {
      for (const [name, column] of this.columns[table]) setColumn(this.groups, table, name, column);
    }
    return this.groups;
  }

  private addProjection(name: string, value: number): void {
    if (value === 0) return;
    this.add('sums', name, value);
    this.groups.squares[name] = (this.groups.squares[name] ?? 0) + value * value;
  }

  private position(grouping: Grouping, key: number): number {
    const at = this.groups[grouping].indexOf(key);
    return at < 0 ? at : offsetOf(this.groups, grouping) + at;
  }

  private addTo(column: number[], amount: number): void {
    if (this.user >= 0) column[this.user]! += amount;
    if (this.conversation >= 0) column[this.conversation]! += amount;
    column[this.slice]! += amount;
  }
}
