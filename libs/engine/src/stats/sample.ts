import type { Moments } from './two-sample.js';

export const sum = (values: readonly number[]): number => values.reduce((total, value) => total + value, 0);

/** With no values, the mean is NaN. */
export function sampleMoments(values: readonly number[]): Moments {
  const n = values.length;
  const mean = sum(values) / n;
  return { n, mean, variance: n > 1 ? sum(values.map((value) => (value - mean) ** 2)) / (n - 1) : 0 };
}

/** Each value's rank among the non-null ones, scaled to between 0 and 1. Ties get their mean rank. */
export function rankShares(values: readonly (number | null)[]): (number | null)[] {
  const sorted = Float64Array.from(values.filter((value) => value !== null)).sort();
  const ranks = new Map<number, number>();
  for (let from = 0, to = 0; from < sorted.length; from = to) {
    do to++;
    while (sorted[to] === sorted[from]);
    ranks.set(sorted[from]!, (from + to) / 2 / sorted.length);
  }
  return values.map((value) => (value === null ? null : ranks.get(value)!));
}

export function groupBy<T, K>(items: Iterable<T>, keyOf: (item: T) => K): Map<K, T[]> {
  const groups = new Map<K, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}
