export const quantile = (values: readonly number[], share: number): number =>
  values.toSorted((a, b) => a - b)[Math.min(values.length - 1, Math.floor(share * values.length))]!;

export async function millisecondsOf(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** Milliseconds by what was timed. */
export type Timings = Record<string, number>;

export const p95 = (milliseconds: readonly number[]): number => Number(quantile(milliseconds, 0.95).toFixed(1));

/** Prints one column for each set of timings. */
export function printColumns(columns: Record<string, Timings>): void {
  const rows: Record<string, Timings> = {};
  for (const [column, timings] of Object.entries(columns)) {
    for (const [name, ms] of Object.entries(timings)) (rows[name] ??= {})[column] = ms;
  }
  console.table(rows);
}
