import { type Fingerprint, segmentField } from '@agentdrift/contracts';
import { addSummary, emptySummary, summarise, type Summary } from '@agentdrift/engine';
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

function labelsOf(run: Fingerprint, segmentBy: string | null): [field: string, value: string][] {
  const labels = Object.entries(run.versions).filter(([field]) => field !== 'environment');
  if (segmentBy !== null && Object.hasOwn(run.metadata, segmentBy))
    labels.push([segmentField(segmentBy), run.metadata[segmentBy]!]);
  return [[TOTAL, TOTAL], ...labels];
}

/** Runs that fall in the same cells are summarised together once, which is most of the work. */
function cohorts(runs: readonly Fingerprint[], segmentBy: string | null): Iterable<Fingerprint[]> {
  const byKey = new Map<string, Fingerprint[]>();
  for (const run of runs) {
    const key = `${floorTo(run.started_at, FINE_MS)}${JSON.stringify(run.versions)}${segmentBy && run.metadata[segmentBy]}`;
    const cohort = byKey.get(key);
    if (cohort) cohort.push(run);
    else byKey.set(key, [run]);
  }
  return byKey.values();
}

/** What the arrivals change, as cells of the finest width. */
export function fineCells(arrivals: Arrivals, segmentBy: string | null): Cell[] {
  const cells = new Map<string, Cell>();
  for (const [runs, sign] of [
    [arrivals.new, 1],
    [arrivals.revised, 1],
    [arrivals.removed, -1],
  ] as const) {
    for (const cohort of cohorts(runs, segmentBy)) {
      const first = Math.floor(cohort.reduce((least, run) => Math.min(least, run.started_at), Infinity));
      const last = Math.floor(cohort.reduce((most, run) => Math.max(most, run.started_at), 0));
      const cell = { width: FINE_MS, bucket: floorTo(first, FINE_MS), first, last, summary: summarise(cohort) };
      for (const [field, value] of labelsOf(cohort[0]!, segmentBy)) mergeCell(cells, { ...cell, field, value }, sign);
    }
  }
  return [...cells.values()];
}

export function widen(cells: Iterable<Cell>, width: number): Cell[] {
  const wider = new Map<string, Cell>();
  for (const cell of cells) mergeCell(wider, { ...cell, width, bucket: floorTo(cell.bucket, width) });
  return [...wider.values()];
}
