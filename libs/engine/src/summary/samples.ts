import type { Signal } from '../signals.js';
import type { Group } from '../stats/design-effect.js';
import { sum } from '../stats/sample.js';
import type { Moments, Proportion } from '../stats/two-sample.js';
import { type MixTable, PROJECTIONS } from './group-counter.js';
import { columnOf, type Grouping, type Groups, type NameTable, offsetOf, type Table } from './groups.js';
import { momentsOf, type Summary } from './summary.js';
import { RESOLUTION } from './tally.js';

/** One quantity of a summary's runs: in all, and by group of users, group of conversations and slice of time. */
export interface Sample extends Moments, Record<Grouping, Map<number, Group>> {
  sliceMs: number;
}

type ColumnName = [table: Table, name: string];

function groupsOf(
  groups: Groups | undefined,
  counts: ColumnName,
  sums: ColumnName,
  scale = 1,
): Omit<Sample, keyof Moments> {
  const sample = { users: new Map(), conversations: new Map(), slices: new Map(), sliceMs: groups?.sliceMs ?? 1 };
  if (!groups) return sample;
  const [sizes, totals] = [columnOf(groups, ...counts), columnOf(groups, ...sums)];
  for (const grouping of ['users', 'conversations', 'slices'] as const) {
    const offset = offsetOf(groups, grouping);
    groups[grouping].forEach((key, at) => {
      const n = sizes[offset + at]!;
      if (n > 0) sample[grouping].set(key, { n, sum: totals[offset + at]! / scale });
    });
  }
  return sample;
}

/** Null when no value of the signal was recorded. */
export function signalSample(summary: Summary, signal: Signal): Sample | null {
  const moments = momentsOf(summary, signal);
  const { name, unit } = signal;
  return moments && { ...moments, ...groupsOf(summary.groups, ['counts', name], ['sums', name], RESOLUTION[unit]) };
}

/** A 0/1 sample: 1 for each run that has the name, and 0 for each other run that recorded this kind of name. */
export function presenceSample({ groups }: Summary, table: NameTable, name: string, { hits, n }: Proportion): Sample {
  const mean = hits / n;
  const among = table === 'models' ? 'models' : 'transitions';
  return { n, mean, variance: (mean * (n - hits)) / (n - 1), ...groupsOf(groups, ['counts', among], [table, name]) };
}

/**
 * A sample for each projection of a mix. Only grouped runs have projections, and they are taken to represent all the
 * runs.
 */
export function projectionSamples(summary: Summary, table: MixTable): Sample[] {
  const { groups } = summary;
  return PROJECTIONS[table].map((name) => {
    const grouped = groupsOf(groups, ['counts', table], ['sums', name]);
    const slices = [...grouped.slices.values()];
    const n = sum(slices.map((slice) => slice.n));
    const mean = n && sum(slices.map((slice) => slice.sum)) / n;
    const variance = n > 1 ? Math.max(0, groups!.squares[name]! - n * mean * mean || 0) / (n - 1) : 0;
    return { n: summary[table].runs, mean, variance, ...grouped };
  });
}
