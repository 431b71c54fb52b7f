import type { Fingerprint } from '@agentdrift/contracts';
import { groupBy } from '../stats/sample.js';
import { own } from '../summary/usage.js';
import { type Row, scoreOf, type Series } from './series.js';
import { type Contrast, type Moments, pooledVariance, rowsOf, type Slice } from './track.js';

/** With fewer runs than this in the baseline, a value has no spread of its own to be compared with. */
const MIN_SEGMENT_RUNS = 3;

export interface WithinSegments {
  move: number;
  /** As if runs were independent. */
  evidence: number;
  /** Whether the baseline has every value of the current runs. */
  allKnown: boolean;
}

const segmentOf = (run: Fingerprint, field: string): string | undefined =>
  own(run.metadata, field) ?? own(run.versions, field);

const weightOf = (rows: readonly Row[]): number => rows.reduce((sum, { weight }) => sum + weight, 0);

function momentsOfRows(series: Series, rows: readonly Row[]): Moments {
  const weight = weightOf(rows);
  const average = (of: (row: Row) => number): number =>
    rows.reduce((sum, row) => sum + row.weight * of(row), 0) / weight;
  const mean = average((row) => scoreOf(series, row));
  return {
    n: weight / average((row) => row.weight),
    mean,
    variance: average((row) => (scoreOf(series, row) - mean) ** 2),
  };
}

/**
 * The move that is left when each value of a field is compared with itself, weighted as the current runs are. Values
 * that are rare or short-lived are compared as one group, less the largest new one: that one alone is a new segment.
 */
export function moveWithinSegments(series: Series, { baseline, current }: Contrast, field: string): WithinSegments {
  const segmentsOf = (slice: Slice): Map<string | undefined, Row[]> =>
    groupBy(
      rowsOf(slice).filter((row) => !Number.isNaN(scoreOf(series, row))),
      ({ run }) => segmentOf(run, field),
    );
  const [before, after] = [segmentsOf(baseline), segmentsOf(current)];
  const total = weightOf([...after.values()].flat());
  const pairs: [Row[], Row[]][] = [];
  for (const [value, rows] of after) {
    if ((before.get(value)?.length ?? 0) < MIN_SEGMENT_RUNS) continue;
    pairs.push([before.get(value)!, rows]);
    before.delete(value);
    after.delete(value);
  }
  const [largestNew = [], ...otherNew] = [...after.values()].sort((a, b) => b.length - a.length);
  const isPooled = otherNew.length > 0 && before.size > 1;
  if (isPooled) pairs.push([[...before.values()].flat(), otherNew.flat()]);
  let [sum, variance] = [0, 0];
  for (const [earlier, later] of pairs) {
    const [a, b, weight] = [momentsOfRows(series, earlier), momentsOfRows(series, later), weightOf(later)];
    sum += weight * (b.mean - a.mean);
    variance += weight ** 2 * pooledVariance(a, b) * (1 / a.n + 1 / b.n);
  }
  return {
    move: sum / (total - (isPooled ? weightOf(largestNew) : 0)),
    evidence: variance > 0 ? sum ** 2 / variance / 2 : 0,
    allKnown: largestNew.length === 0,
  };
}
