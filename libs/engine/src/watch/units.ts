import type { Fingerprint } from '@agentdrift/contracts';

/** A way in which runs belong together. The runs of one unit resemble each other, so together they are less evidence. */
export interface Grouping {
  name: 'user' | 'conversation';
  field: 'user_id' | 'conversation_id';
}

export const GROUPINGS: readonly Grouping[] = [
  { name: 'user', field: 'user_id' },
  { name: 'conversation', field: 'conversation_id' },
];

/** Numbers the units of one grouping in a list of runs. */
export class UnitIndex {
  /** Each run's unit; -1 where it has no id. */
  readonly ofRun: number[] = [];
  /** Each unit's runs. */
  readonly counts: number[] = [];
  private readonly numbers = new Map<string, number>();

  constructor(readonly grouping: Grouping) {}

  /** -1 for a run with no id, or with one that is not in the list. */
  find(run: Fingerprint): number {
    const id = run[this.grouping.field];
    return id === null ? -1 : (this.numbers.get(id) ?? -1);
  }

  push(run: Fingerprint): void {
    const id = run[this.grouping.field];
    let unit = this.find(run);
    if (id !== null && unit < 0) this.numbers.set(id, (unit = this.counts.push(0) - 1));
    if (unit >= 0) this.counts[unit]!++;
    this.ofRun.push(unit);
  }
}

/**
 * With a correlation of c between a unit's runs, its first 1 / c runs give about half of all that it can tell. Recorded
 * conversations and users have a c of 0.2 to 0.5.
 */
const FULL_RUNS = 2.5;

/**
 * A unit's k-th run among the remembered ones weighs 2.5 / k at most, so that long conversations and busy users do not drown the
 * rest. k stops at the number of units: one service account, or a handful of users, has nobody to drown.
 */
export function weightOf(run: Fingerprint, remembered: readonly (readonly UnitIndex[])[]): number {
  let largest = 1;
  for (let grouping = 0; grouping < GROUPINGS.length; grouping++) {
    let [runs, units] = [1, 0];
    for (const indexes of remembered) {
      const index = indexes[grouping]!;
      const unit = index.find(run);
      if (unit >= 0) runs += index.counts[unit]!;
      units = Math.max(units, index.counts.length);
    }
    largest = Math.max(largest, Math.min(runs, units));
  }
  return Math.min(1, FULL_RUNS / largest);
}
