import { FAMILIES } from '../families.js';
import { sampleMoments } from '../stats/sample.js';
import { type Measure, MEASURES, type Row, scoreOf, type Series, type Trait } from './series.js';
import { GROUPINGS, UnitIndex } from './units.js';

/** The weighted moments of one series over some rows. */
export interface Moments {
  /** How many runs of equal weight would give as precise a mean (Kish, 1965). */
  n: number;
  mean: number;
  variance: number;
}

/** The rows of a track from `from` up to but not including `to`. */
export interface Slice {
  track: Track;
  from: number;
  to: number;
}

/** Two sets of runs to tell apart. */
export interface Contrast {
  baseline: Slice;
  current: Slice;
}

/** The rows that have a trait, and the running total of their weights. */
interface Occurrences {
  trait: Trait;
  at: number[];
  totals: number[];
}

// The columns of running totals: each measure's weight, sum and squares, each family's weight, and all rows' weights.
const FAMILY_WEIGHTS = 3 * MEASURES.length;
const WEIGHTS = FAMILY_WEIGHTS + FAMILIES.length;
const SQUARED_WEIGHTS = WEIGHTS + 1;
const WIDTH = SQUARED_WEIGHTS + 1;
/** Differences of running totals carry rounding, which must not pass for spread or for a move. */
export const ROUNDING = 1e-9;

/** How many of the first `length` indexes come before the first at which `isPast` holds, as it does from there on. */
function firstWhere(length: number, isPast: (index: number) => boolean): number {
  let low = 0;
  for (let high = length; low < high;) {
    const middle = (low + high) >> 1;
    if (isPast(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

function weightBefore({ at, totals }: Occurrences, index: number): number {
  let [low, high] = [0, at.length];
  if (at[high - 1]! < index) return totals[high]!;
  if (at[0]! >= index) return 0;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (at[middle]! < index) low = middle + 1;
    else high = middle;
  }
  return totals[low]!;
}

/** Rows in order, with running totals that give the moments of any stretch at once. */
export class Track {
  readonly rows: Row[] = [];
  readonly traits = new Map<string, Occurrences>();
  readonly units = GROUPINGS.map((grouping) => new UnitIndex(grouping));
  private readonly columns = new Map<string, number[]>();
  private totals: Float64Array;

  constructor(rows: readonly Row[] = [], room = 0) {
    this.totals = new Float64Array(WIDTH * (rows.length + room + 1));
    for (const row of rows) this.push(row);
  }

  get length(): number {
    return this.rows.length;
  }

  push(row: Row): void {
    const index = this.rows.push(row) - 1;
    const before = WIDTH * index;
    const after = before + WIDTH;
    if (after === this.totals.length) {
      const full = this.totals;
      (this.totals = new Float64Array(2 * after)).set(full);
    }
    const { totals } = this;
    const { scores, weight, run } = row;
    for (let measure = 0, at = 0; at < FAMILY_WEIGHTS; measure++, at += 3) {
      const isRecorded = !Number.isNaN(scores[measure]);
      const score = isRecorded ? scores[measure]! : 0;
      totals[after + at] = totals[before + at]! + (isRecorded ? weight : 0);
      totals[after + at + 1] = totals[before + at + 1]! + weight * score;
      totals[after + at + 2] = totals[before + at + 2]! + weight * score * score;
    }
    for (let at = FAMILY_WEIGHTS; at < WEIGHTS; at++)
      totals[after + at] = totals[before + at]! + (FAMILIES[at - FAMILY_WEIGHTS]!.isRecorded(run) ? weight : 0);
    totals[after + WEIGHTS] = totals[before + WEIGHTS]! + weight;
    totals[after + SQUARED_WEIGHTS] = totals[before + SQUARED_WEIGHTS]! + weight * weight;
    for (const trait of row.traits) {
      let known = this.traits.get(trait.key);
      if (!known) this.traits.set(trait.key, (known = { trait, at: [], totals: [0] }));
      known.totals.push(known.totals[known.at.push(index) - 1]! + weight);
    }
    for (const units of this.units) units.push(run);
  }

  slice(from = 0, to = this.length): Slice {
    return { track: this, from: Math.max(0, from), to };
  }

  /** The index of the first row at or after a place. */
  indexOf(place: number): number {
    return firstWhere(this.length, (index) => this.rows[index]!.place >= place);
  }

  /** Every row's score. */
  scores(series: Series): readonly number[] {
    let column = this.columns.get(series.key);
    if (!column) this.columns.set(series.key, (column = []));
    while (column.length < this.length) column.push(scoreOf(series, this.rows[column.length]!));
    return column;
  }

  moments(series: Series, from: number, to: number): Moments {
    const weight = this.total(weightColumn(series), from, to);
    const mean = this.sum(series, from, to) / weight;
    const squares = series.kind === 'measure' ? this.total(3 * series.index + 2, from, to) / weight : mean;
    const variance = squares - mean * mean;
    return { n: weight * this.runsPerWeight(from, to), mean, variance: variance > ROUNDING ? variance : 0 };
  }

  /**
   * The measures and traits whose mean over the rows from `split` on would be `z` standard errors from the baseline's,
   * if runs were independent. It runs every few runs over every series, so it reads the totals directly.
   */
  screen({ track, from, to }: Slice, split: number, z: number, withTraits: boolean): Series[] {
    const end = this.length;
    const [perA, perB] = [track.runsPerWeight(from, to), this.runsPerWeight(split, end)];
    const isApart = (a: number, sumA: number, b: number, sumB: number, squares: number): boolean => {
      const variance = (squares - ((sumA + sumB) * (sumA + sumB)) / (a + b)) / (a + b);
      const move = sumB / b - sumA / a;
      return variance > ROUNDING && move * move > z * z * variance * (1 / (a * perA) + 1 / (b * perB));
    };
    const found: Series[] = [];
    for (const measure of MEASURES) {
      const at = 3 * measure.index;
      const weight = this.total(at, split, end);
      if (weight === 0) continue;
      const squares = track.total(at + 2, from, to) + this.total(at + 2, split, end);
      if (
        isApart(
          track.total(at, from, to),
          track.total(at + 1, from, to),
          weight,
          this.total(at + 1, split, end),
          squares,
        )
      )
        found.push(measure);
    }
    if (!withTraits) return found;
    const check = (trait: Trait, before: Occurrences | undefined, after: Occurrences | undefined): void => {
      const column = weightColumn(trait);
      const [a, b] = [track.total(column, from, to), this.total(column, split, end)];
      const hitsA = before ? weightBefore(before, to) - weightBefore(before, from) : 0;
      const hitsB = after ? weightBefore(after, end) - weightBefore(after, split) : 0;
      // One or two occurrences of a rare trait are many standard errors, but never enough evidence.
      const isTooRare = hitsB * a > hitsA * b && !(after!.at.at(-3)! >= split);
      if (!isTooRare && isApart(a, hitsA, b, hitsB, hitsA + hitsB)) found.push(trait);
    };
    for (const known of this.traits.values()) {
      if (track !== this) check(known.trait, track.traits.get(known.trait.key), known);
      else if (known.at.length > 2) check(known.trait, known, known);
    }
    if (track === this) return found;
    for (const known of track.traits.values())
      if (!this.traits.has(known.trait.key)) check(known.trait, known, undefined);
    return found;
  }

  private sum(series: Series, from: number, to: number): number {
    if (series.kind === 'measure') return this.total(3 * series.index + 1, from, to);
    if (series.kind === 'trait') {
      const known = this.traits.get(series.key);
      return known ? weightBefore(known, to) - weightBefore(known, from) : 0;
    }
    const scores = this.scores(series);
    let sum = 0;
    for (let at = from; at < to; at++) if (scores[at] === 1) sum += this.rows[at]!.weight;
    return sum;
  }

  private runsPerWeight(from: number, to: number): number {
    return to > from ? this.total(WEIGHTS, from, to) / this.total(SQUARED_WEIGHTS, from, to) : 0;
  }

  private total(column: number, from: number, to: number): number {
    return this.totals[to * WIDTH + column]! - this.totals[from * WIDTH + column]!;
  }
}

function weightColumn(series: Series): number {
  if (series.kind === 'trait') return FAMILY_WEIGHTS + FAMILIES.indexOf(series.family);
  return 3 * (series.kind === 'tail' ? series.measure : series).index;
}

export const sliceOf = (rows: readonly Row[]): Slice => new Track(rows).slice();
export const rowsOf = ({ track, from, to }: Slice): Row[] => track.rows.slice(from, to);
export const momentsOf = (series: Series, { track, from, to }: Slice): Moments => track.moments(series, from, to);

export const moveOf = (series: Series, { baseline, current }: Contrast): number =>
  momentsOf(series, current).mean - momentsOf(series, baseline).mean;

/** Of both samples taken as one. */
export function pooledVariance(a: Moments, b: Moments): number {
  const share = b.n / (a.n + b.n);
  return (1 - share) * a.variance + share * b.variance + share * (1 - share) * (b.mean - a.mean) ** 2;
}

/** Of the difference of the means of independent runs, from the spread within each sample. */
export const standardError = (a: Moments, b: Moments): number =>
  Math.sqrt(((a.n * a.variance + b.n * b.variance) / (a.n + b.n)) * (1 / a.n + 1 / b.n));

const recordedScores = (series: Series, { track, from, to }: Slice): number[] =>
  track
    .scores(series)
    .slice(from, to)
    .filter((score) => !Number.isNaN(score));

export function recordedRuns(series: Series, { track, from, to }: Slice): number {
  const scores = track.scores(series);
  let runs = 0;
  for (let at = from; at < to; at++) if (!Number.isNaN(scores[at])) runs++;
  return runs;
}

/** The mean score with every run weighing the same. */
export const plainMean = (series: Series, slice: Slice): number => sampleMoments(recordedScores(series, slice)).mean;

/** The values as people read them, not their scores. */
export const valuesOf = ({ read }: Measure, slice: Slice): number[] =>
  rowsOf(slice).flatMap(({ run }) => read(run) ?? []);
export const rawMean = (measure: Measure, slice: Slice): number => sampleMoments(valuesOf(measure, slice)).mean;
