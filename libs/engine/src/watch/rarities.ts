import { type Fingerprint, OTHER_NAMES } from '@agentdrift/contracts';
import { readRow, type Row } from './series.js';

/** A metadata key with a value of its own in this share of runs is an id, which explains nothing. */
const ID_SHARE = 0.9;

function countOf<T>(items: Iterable<T>): Map<T, number> {
  const counts = new Map<T, number>();
  for (const item of items) counts.set(item, (counts.get(item) ?? 0) + 1);
  return counts;
}

function idKeys(runs: readonly Fingerprint[]): string[] {
  const values = new Map<string, Set<string>>();
  for (const { metadata } of runs)
    for (const key in metadata) values.set(key, (values.get(key) ?? new Set<string>()).add(metadata[key]!));
  return [...values.keys()].filter((key) => values.get(key)!.size >= ID_SHARE * runs.length);
}

/** Null while there are no more names than runs. Past that, the names hold arguments, and only the commonest stay. */
function commonNames(rows: readonly Row[]): Set<string> | null {
  const names = new Set<string>();
  for (const { traits } of rows) for (const { key } of traits) names.add(key);
  if (names.size <= rows.length) return null;
  const counts = countOf(
    rows.flatMap(({ run }) => [...new Set([...run.trajectory, ...run.tools.map(([name]) => name), ...run.models])]),
  );
  if (counts.size <= rows.length) return null;
  const repeated = [...counts].filter(([, runs]) => runs > 1).sort((a, b) => b[1] - a[1]);
  return new Set(repeated.slice(0, rows.length).map(([name]) => name));
}

function withNames(run: Fingerprint, names: ReadonlySet<string>): Fingerprint {
  const named = (name: string): string => (names.has(name) ? name : OTHER_NAMES);
  const tools = run.tools.filter(([name]) => names.has(name) && name !== OTHER_NAMES);
  const otherCalls =
    run.tools.reduce((sum, [, calls]) => sum + calls, 0) - tools.reduce((sum, [, calls]) => sum + calls, 0);
  return {
    ...run,
    trajectory: run.trajectory.map(named),
    tools: otherCalls > 0 ? [...tools, [OTHER_NAMES, otherCalls]] : tools,
    models: [...new Set(run.models.map(named))],
  };
}

/** The rows without the metadata and names that hardly ever repeat, which would grow the state and tell nothing. */
export function withoutRarities(rows: readonly Row[], keptKey: string | null): readonly Row[] {
  const ids = idKeys(rows.map(({ run }) => run)).filter((key) => key !== keptKey);
  const names = commonNames(rows);
  if (ids.length === 0 && !names) return rows;
  return rows.map((row) => {
    const metadata = Object.fromEntries(Object.entries(row.run.metadata).filter(([key]) => !ids.includes(key)));
    const run = { ...row.run, metadata };
    return names ? readRow({ ...row, run: withNames(run, names) }) : { ...row, run };
  });
}
