import { type Fingerprint, segmentField } from '@agentdrift/contracts';
import { addSummary, emptySummary, groupBy, summarise, type Summary } from '@agentdrift/engine';
import { type Arrivals, FINE_MS, floorTo } from '@agentdrift/runs';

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
function mergeCell(cells: Map<string, Cell>, cell: Cell): void {
  const key = cellKey(cell);
  let into = cells.get(key);
  if (!into) cells.set(key, (into = { ...cell, summary: emptySummary() }));
  into.first = Math.min(into.first, cell.first);
  into.last = Math.max(into.last, cell.last);
  addSummary(into.summary, cell.summary);
}

function labelsOf(run: Fingerprint, segmentBy: string | undefined): [field: string, value: string][] {
  const labels = Object.entries(run.versions).filter(([field]) => field !== 'environment');
  if (segmentBy !== undefined && Object.hasOwn(run.metadata, segmentBy))
    labels.push([segmentField(segmentBy), run.metadata[segmentBy]!]);
  return labels;
}

/** A run that is added to its cells, or taken out of them. */
interface Change {
  run: Fingerprint;
  sign: 1 | -1;
}

/** What arrivals change in one cell of the finest width. The summary is the costly part, and is made on request. */
export interface CellChange extends Omit<Cell, 'summary'> {
  runs: number;
  summarise: () => Summary;
}

function summaryOf(changes: readonly Change[]): Summary {
  const runsWith = (wanted: number): Fingerprint[] =>
    changes.filter(({ sign }) => sign === wanted).map(({ run }) => run);
  const [added, removed] = [summarise(runsWith(1)), runsWith(-1)];
  return removed.length > 0 ? addSummary(added, summarise(removed), -1) : added;
}

function* changesIn(bucket: number, all: readonly Change[], segmentBy: Arrivals['segmentBy']): Generator<CellChange> {
  const fields = new Map([[TOTAL, new Map([[TOTAL, [...all]]])]]);
  for (const change of all) {
    for (const [field, value] of labelsOf(change.run, segmentBy.get(change.run))) {
      const values = fields.get(field) ?? fields.set(field, new Map()).get(field)!;
      (values.get(value) ?? values.set(value, []).get(value)!).push(change);
    }
  }
  // Most version values are on all of a bucket's runs, so their cells share one summary.
  let whole: Summary | undefined;
  for (const [field, values] of fields) {
    for (const [value, some] of values) {
      yield {
        width: FINE_MS,
        bucket,
        field,
        value,
        first: Math.floor(some.reduce((least, { run }) => Math.min(least, run.started_at), Infinity)),
        last: Math.floor(some.reduce((most, { run }) => Math.max(most, run.started_at), 0)),
        runs: some.reduce((sum, { sign }) => sum + sign, 0),
        summarise: () => (some.length === all.length ? (whole ??= summaryOf(all)) : summaryOf(some)),
      };
    }
  }
}

export function* cellChanges({ new: fresh, revised, removed, segmentBy }: Arrivals): Generator<CellChange> {
  const changes = [
    ...[...fresh, ...revised].map((run): Change => ({ run, sign: 1 })),
    ...removed.map((run): Change => ({ run, sign: -1 })),
  ];
  for (const [bucket, some] of groupBy(changes, ({ run }) => floorTo(run.started_at, FINE_MS)))
    yield* changesIn(bucket, some, segmentBy);
}

/** Its summary may be shared with other cells, and must not be changed. */
export function cellOf(change: CellChange): Cell {
  const { width, bucket, field, value, first, last } = change;
  return { width, bucket, field, value, first, last, summary: change.summarise() };
}

/** A run is in a cell for each of its version fields, so cells can take far more memory than the runs that fill them. */
export const BATCH_BOUNDS = { cells: 1000, nameChars: 500_000 };

const nameCharsIn = ({ tools, transitions, models }: Summary): number =>
  [tools, transitions, models].flatMap(({ names }) => Object.keys(names)).reduce((sum, { length }) => sum + length, 0);

/** What the arrivals change, as cells of the finest width. A batch ends with the cell that reaches either bound. */
export function* cellBatches(arrivals: Arrivals): Generator<Cell[]> {
  let batch: Cell[] = [];
  let nameChars = 0;
  for (const change of cellChanges(arrivals)) {
    const cell = cellOf(change);
    nameChars += nameCharsIn(cell.summary);
    if (batch.push(cell) < BATCH_BOUNDS.cells && nameChars < BATCH_BOUNDS.nameChars) continue;
    yield batch;
    [batch, nameChars] = [[], 0];
  }
  if (batch.length > 0) yield batch;
}

export function widen(cells: Iterable<Cell>, width: number): Cell[] {
  const wider = new Map<string, Cell>();
  for (const cell of cells) mergeCell(wider, { ...cell, width, bucket: floorTo(cell.bucket, width) });
  return [...wider.values()];
}
