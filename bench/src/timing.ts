export const quantile = (values: readonly number[], share: number): number =>
  values.toSorted((a, b) => a - b)[Math.min(values.length - 1, Math.floor(share * values.length))]!;

export async function millisecondsOf(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** Times `work` this many times, one after another. */
export async function timeEach(times: number, work: () => Promise<unknown>): Promise<number[]> {
  const taken: number[] = [];
  for (let done = 0; done < times; done++) taken.push(await millisecondsOf(work));
  return taken;
}

/** Milliseconds by what was timed. */
export type Timings = Record<string, number>;

/** The 95th percentile of each piece of work, after one untimed call. */
export async function percentiles(times: number, works: Record<string, () => Promise<unknown>>): Promise<Timings> {
  const timings: Timings = {};
  for (const [name, work] of Object.entries(works)) {
    await work();
    timings[name] = Number(quantile(await timeEach(times, work), 0.95).toFixed(1));
  }
  return timings;
}

/** Prints one column for each set of timings. */
export function printColumns(columns: Record<string, Timings>): void {
  const rows: Record<string, Timings> = {};
  for (const [column, timings] of Object.entries(columns)) {
    for (const [name, ms] of Object.entries(timings)) (rows[name] ??= {})[column] = ms;
  }
  console.table(rows);
}
