import { type Channel, type Measure, MEASURES, ONE, type Row, scoreOf, type Trait } from './channels.js';

export interface Sums {
  n: number;
  sum: number;
  squares: number;
}

/** The rows of a track from `from` up to but not including `to`. */
export interface Slice {
  track: Track;
  from: number;
  to: number;
}

const TRACED = 3 * MEASURES.length;
const MODELLED = TRACED + 1;
const WIDTH = MODELLED + 1;
const LEAST_TRAIT_RUNS = 3;

function countBelow(sorted: readonly number[], limit: number): number {
  let low = 0;
  let high = sorted.length;
  if (high === 0 || sorted[high - 1]! < limit) return high;
  if (sorted[0]! >= limit) return 0;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (sorted[middle]! < limit) low = middle + 1;
    else high = middle;
  }
  return low;
}

function isApart(a: number, sumA: number, b: number, sumB: number, squares: number, z: number): boolean {
  const spread = squares - ((sumA + sumB) * (sumA + sumB)) / (a + b);
  const gap = sumB * a - sumA * b;
  return gap * gap > z * z * spread * a * b && spread > 0;
}

/** Rows in order, with running totals that give the sums of any stretch at once. */
export class Track {
  readonly rows: Row[] = [];
  /** For each trait, the rows that have it, counted from the first row that the track ever had. */
  readonly traits = new Map<string, { trait: Trait; at: number[] }>();
  private totals: Float64Array;
  private dropped = 0;
  /** Where the totals before the first row stand. */
  private start = 0;

  constructor(rows: readonly Row[] = []) {
    this.totals = new Float64Array(WIDTH * (Math.ceil(1.25 * rows.length) + 8));
    for (const row of rows) this.push(row);
  }

  get length(): number {
    return this.rows.length;
  }

  push(row: Row): void {
    if (this.start + WIDTH * (this.length + 2) > this.totals.length) this.makeRoom();
    const index = this.dropped + this.length;
    const before = this.start + WIDTH * this.length;
    const after = before + WIDTH;
    this.rows.push(row);
    const { totals } = this;
    for (let measure = 0, at = 0; at < TRACED; measure++, at += 3) {
      const recorded = Number.isNaN(row.scores[measure]) ? 0 : 1;
      const score = recorded ? row.scores[measure]! : 0;
      totals[after + at] = totals[before + at]! + recorded;
      totals[after + at + 1] = totals[before + at + 1]! + score;
      totals[after + at + 2] = totals[before + at + 2]! + score * score;
    }
    totals[after + TRACED] = totals[before + TRACED]! + Number(row.run.steps !== null);
    totals[after + MODELLED] = totals[before + MODELLED]! + Number(row.run.models.length > 0);
    for (const trait of row.traits) {
      const known = this.traits.get(trait.key);
      if (known) known.at.push(index);
      else this.traits.set(trait.key, { trait, at: [index] });
    }
  }

  /** Takes the oldest rows off, and returns them. */
  drop(count: number): Row[] {
    this.dropped += count;
    this.start += WIDTH * count;
    for (const [key, { at }] of this.traits) {
      at.splice(0, countBelow(at, this.dropped));
      if (at.length === 0) this.traits.delete(key);
    }
    return this.rows.splice(0, count);
  }

  slice(from = 0, to = this.length): Slice {
    return { track: this, from: Math.max(0, from), to };
  }

  /** The index of the first row at or after a place. */
  indexOf(place: number): number {
    let low = 0;
    for (let high = this.length; low < high;) {
      const middle = (low + high) >> 1;
      if (this.rows[middle]!.place < place) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  sums(channel: Channel, from: number, to: number): Sums {
    if (channel.kind === 'measure') {
      const at = 3 * channel.index;
      return { n: this.total(at, from, to), sum: this.total(at + 1, from, to), squares: this.total(at + 2, from, to) };
    }
    let sum = 0;
    if (channel.kind === 'tail') {
      for (let index = from; index < to; index++) sum += scoreOf(channel, this.rows[index]!) || 0;
      return { n: this.total(3 * channel.measure.index, from, to), sum, squares: ONE * sum };
    }
    const at = this.traits.get(channel.key)?.at;
    if (at) sum = ONE * (countBelow(at, this.dropped + to) - countBelow(at, this.dropped + from));
    return { n: this.total(channel.family === 'model' ? MODELLED : TRACED, from, to), sum, squares: ONE * sum };
  }

  /**
   * The channels whose mean over the rows from `split` on is at least `z` pooled standard errors from the baseline's.
   * It runs every few runs over every channel, so it reads the totals directly.
   */
  outstanding({ track, from, to }: Slice, split: number, z: number, amountsOnly: boolean): Channel[] {
    const end = this.length;
    const found: Channel[] = [];
    for (const measure of MEASURES) {
      const at = 3 * measure.index;
      const n = this.total(at, split, end);
      if (n === 0 || (amountsOnly && measure.signal.kind === 'rate')) continue;
      const squares = track.total(at + 2, from, to) + this.total(at + 2, split, end);
      const sum = this.total(at + 1, split, end);
      if (isApart(track.total(at, from, to), track.total(at + 1, from, to), n, sum, squares, z)) found.push(measure);
    }
    if (amountsOnly) return found;
    const traced = [track.total(TRACED, from, to), this.total(TRACED, split, end)] as const;
    const modelled = [track.total(MODELLED, from, to), this.total(MODELLED, split, end)] as const;
    const adjoins = track === this && to === split;
    const check = (trait: Trait, before: readonly number[], after: readonly number[]): void => {
      const runs = trait.family === 'model' ? modelled : traced;
      const b = after.length - countBelow(after, this.dropped + split);
      const a =
        (adjoins ? after.length - b : countBelow(before, track.dropped + to)) -
        countBelow(before, track.dropped + from);
      const isTooRare = b < LEAST_TRAIT_RUNS && b * runs[0] > a * runs[1];
      if (!isTooRare && isApart(runs[0], a, runs[1], b, a + b, z)) found.push(trait);
    };
    for (const { trait, at } of this.traits.values()) {
      if (track !== this) check(trait, track.traits.get(trait.key)?.at ?? [], at);
      else if (at.length >= LEAST_TRAIT_RUNS) check(trait, at, at);
    }
    if (track === this) return found;
    for (const { trait, at } of track.traits.values()) if (!this.traits.has(trait.key)) check(trait, at, []);
    return found;
  }

  private total(column: number, from: number, to: number): number {
    return this.totals[this.start + to * WIDTH + column]! - this.totals[this.start + from * WIDTH + column]!;
  }

  /** The totals start from zero again, which keeps them exact. */
  private makeRoom(): void {
    const { totals, start, length } = this;
    const zero = totals.slice(start, start + WIDTH);
    const room = WIDTH * 2 * (length + 1);
    const moved = room > totals.length ? new Float64Array(room) : totals;
    for (let row = 0; row <= WIDTH * length; row += WIDTH) {
      for (let at = 0; at < WIDTH; at++) moved[row + at] = totals[start + row + at]! - zero[at]!;
    }
    this.totals = moved;
    this.start = 0;
  }
}

export const rowsOf = ({ track, from, to }: Slice): Row[] => track.rows.slice(from, to);
export const sumsOf = (channel: Channel, { track, from, to }: Slice): Sums => track.sums(channel, from, to);
export const meanOf = ({ n, sum }: Sums): number => sum / n;

/** The score that is some standard deviations above the slice's mean. */
export function scoreAt(measure: Measure, slice: Slice, deviations: number): number {
  const { n, sum, squares } = sumsOf(measure, slice);
  return (sum + deviations * Math.sqrt(Math.max(0, n * squares - sum * sum))) / n;
}

/** Of both samples taken as one. */
export const pooledVariance = (a: Sums, b: Sums): number =>
  Math.max(0, a.squares + b.squares - (a.sum + b.sum) ** 2 / (a.n + b.n)) / (a.n + b.n);

/** Of the difference of the means, from the spread within each sample. */
export function standardError(a: Sums, b: Sums): number {
  const within = a.squares - a.sum ** 2 / a.n + b.squares - b.sum ** 2 / b.n;
  return Math.sqrt((Math.max(0, within) / (a.n + b.n - 2)) * (1 / a.n + 1 / b.n));
}
