import { type Fingerprint, segmentField } from '@agentdrift/contracts';
import { addSummary, emptySummary, groupBy, summarise, type Summary } from '@agentdrift/engine';
import type { Arrivals } from '../runs/arrival.repository.js';
import { FINE_MS, floorTo } from './buckets.js';

/** The field and value of the summary that holds all of a bucket's runs. */
export const TOTAL = '';

/** The runs of one time bucket that have one value of one field. */
export interface Cell {
  width: number;
  bucket: number;
  field: string;
  value: string;
  first: number;
  last: number;
  summary: Summary;
}

const cellKey = ({ width, bucket, field, value }: Pick<Cell, 'width' | 'bucket' | 'field' | 'value'>): string =>
  `${width} ${bucket} ${field}\0${value}`;

/** Adds `cell` to the one at the same place in `cells`, which keeps no part of it. */
function mergeCell(cells: Map<string, Cell>, cell: Cell, sign: 1 | -1 = 1): void {
  const key = cellKey(cell);
  let into = cells.get(key);
  if (!into) cells.set(key, (into = { ...cell, summary: emptySummary() }));
  into.first = Math.min(into.first, cell.first);
  into.last = Math.max(into.last, cell.last);
  addSummary(into.summary, cell.summary, sign);
}

function labelsOf(run: Fingerprint, segmentBy: string | undefined): [field: string, value: string][] {
  const labels = Object.entries(run.versions).filter(([field]) => field !== 'environment');
  if (segmentBy !== undefined && Object.hasOwn(run.metadata, segmentBy))
    labels.push([segmentField(segmentBy), run.metadata[segmentBy]!]);
  return labels;
}

type Contents = Pick<Cell, 'first' | 'last' | 'summary'>;

const contentsOf = (runs: readonly Fingerprint[]): Contents => ({
  first: Math.floor(runs.reduce((least, run) => Math.min(least, run.started_at), Infinity)),
  last: Math.floor(runs.reduce((most, run) => Math.max(most, run.started_at), 0)),
  summary: summarise(runs),
});

function* cellsOf(bucket: number, runs: readonly Fingerprint[], segmentBy: Arrivals['segmentBy']): Generator<Cell> {
  const fields = new Map<string, Map<string, Fingerprint[]>>();
  for (const run of runs) {
    for (const [field, value] of labelsOf(run, segmentBy.get(run))) {
      const values = fields.get(field) ?? fields.set(field, new Map()).get(field)!;
      (values.get(value) ?? values.set(value, []).get(value)!).push(run);
    }
  }
  const whole = contentsOf(runs);
  yield { width: FINE_MS, bucket, field: TOTAL, value: TOTAL, ...whole };
  for (const [field, values] of fields) {
    // Summarising is most of the work, and most version values are on all of a bucket's runs.
    for (const [value, some] of values)
      yield { width: FINE_MS, bucket, field, value, ...(some.length === runs.length ? whole : contentsOf(some)) };
  }
}

/** What the arrivals change, as cells of the finest width. */
export function fineCells(arrivals: Arrivals): Cell[] {
  const cells = new Map<string, Cell>();
  for (const [runs, sign] of [
    [arrivals.new, 1],
    [arrivals.revised, 1],
    [arrivals.removed, -1],
  ] as const) {
    for (const [bucket, some] of groupBy(runs, (run) => floorTo(run.started_at, FINE_MS))) {
      for (const cell of cellsOf(bucket, some, arrivals.segmentBy)) mergeCell(cells, cell, sign);
    }
  }
  return [...cells.values()];
}

export function widen(cells: Iterable<Cell>, width: number): Cell[] {
  const wider = new Map<string, Cell>();
  for (const cell of cells) mergeCell(wider, { ...cell, width, bucket: floorTo(cell.bucket, width) });
  return [...wider.values()];
}
