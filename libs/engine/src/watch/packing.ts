import { type Fingerprint, fingerprintSchema } from '@agentdrift/contracts';
import type { WeightedRun } from './series.js';

export const PAGE_RUNS = 125;

/** One field of a page's runs: each distinct value once and, unless all are the same or all differ, each run's index. */
interface Column<T = unknown> {
  values: T[];
  indexes?: number[];
}

type Field = keyof Fingerprint;

/** Runs stored by column, so that what they have in common is stored once. Paths refer to `names` by number. */
interface Page {
  places: number[];
  weights: Column<number>;
  names: string[];
  fields: Partial<Record<Field, Column>>;
}

/** Runs as compact JSON. */
export type PackedRuns = Page[];

const FIELDS = Object.keys(fingerprintSchema.shape) as Field[];
/** A field that came after a page was stored was not recorded. */
export const UNRECORDED = Object.fromEntries(FIELDS.map((field) => [field, null])) as Record<Field, null>;

/** Most full pages are the same from one look to the next, and are written back as they were read. */
const pagesByFirstRun = new WeakMap<Fingerprint, { page: Page; rows: WeightedRun[] }>();

function columnOf<T>(all: readonly T[]): Column<T> {
  const [values, numbers] = [[] as T[], new Map<unknown, number>()];
  const indexes = all.map((value) => {
    const key = typeof value === 'object' && value !== null ? JSON.stringify(value) : value;
    if (!numbers.has(key)) numbers.set(key, values.push(value) - 1);
    return numbers.get(key)!;
  });
  return values.length === 1 || values.length === all.length ? { values } : { values, indexes };
}

const valueAt = <T>({ values, indexes }: Column<T>, at: number): T =>
  values[indexes ? indexes[at]! : values.length === 1 ? 0 : at]!;

/** Turns each name in the paths of a page's runs into its number, or back. */
function renamed<From, To>(fields: Page['fields'], rename: (name: From) => To): Page['fields'] {
  const [trajectory, tools] = [fields.trajectory as Column<From[]>, fields.tools as Column<[From, number][]>];
  return {
    ...fields,
    trajectory: { ...trajectory, values: trajectory.values.map((steps) => steps.map(rename)) },
    tools: { ...tools, values: tools.values.map((used) => used.map(([name, calls]) => [rename(name), calls])) },
  };
}

function packPage(rows: readonly WeightedRun[]): Page {
  const numbers = new Map<string, number>();
  const fields = renamed(
    Object.fromEntries(FIELDS.map((field) => [field, columnOf(rows.map(({ run }) => run[field]))])),
    (name: string) => numbers.get(name) ?? numbers.set(name, numbers.size).size - 1,
  );
  const weights = columnOf(rows.map(({ weight }) => weight));
  return { places: rows.map(({ place }) => place), weights, names: [...numbers.keys()], fields };
}

export function packRuns(rows: readonly WeightedRun[]): PackedRuns {
  const pages: Page[] = [];
  for (let from = 0; from < rows.length; from += PAGE_RUNS) {
    const some = rows.slice(from, from + PAGE_RUNS);
    const read = pagesByFirstRun.get(some[0]!.run);
    const isSame = ({ run, place }: WeightedRun, at: number): boolean =>
      run === some[at]!.run && place === some[at]!.place;
    pages.push(read?.rows.length === some.length && read.rows.every(isSame) ? read.page : packPage(some));
  }
  return pages;
}

function unpackPage(page: Page): WeightedRun[] {
  const columns = Object.entries(renamed(page.fields, (number: number) => page.names[number]!));
  const first = { ...UNRECORDED, ...Object.fromEntries(columns.map(([field, { values }]) => [field, values[0]])) };
  const runs = page.places.map((): Record<string, unknown> => ({ ...first }));
  for (const [field, column] of columns) {
    if (column.values.length > 1) for (let at = 0; at < runs.length; at++) runs[at]![field] = valueAt(column, at);
  }
  const rows = page.places.map((place, at) => ({
    run: runs[at] as Fingerprint,
    place,
    weight: valueAt(page.weights, at),
  }));
  pagesByFirstRun.set(rows[0]!.run, { page, rows });
  return rows;
}

export const unpackRuns = (pages: PackedRuns): WeightedRun[] => pages.flatMap(unpackPage);

/** For runs that have not been judged, and so have no place or weight yet. */
export const packPlain = (runs: readonly Fingerprint[]): PackedRuns =>
  packRuns(runs.map((run) => ({ run, place: 0, weight: 1 })));
export const unpackPlain = (pages: PackedRuns): Fingerprint[] => unpackRuns(pages).map(({ run }) => run);
