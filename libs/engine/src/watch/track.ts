import { type Channel, MEASURES, ONE, type Row, scoreOf, type Trait } from './channels.js';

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

/** Rows in order, with running totals that give the sums of any stretch at once. */
export class Track {
  readonly rows: Row[] = [];
  /** For each trait, the indexes of the rows that have it. */
  readonly traits = new Map<string, { trait: Trait; at: number[] }>();
  private totals: Float64Array;

  constructor(rows: readonly Row[] = []) {
    this.totals = new Float64Array(WIDTH * (rows.length + 32));
    for (const row of rows) this.push(row);
  }

  get length(): number {
    return this.rows.length;
  }

  push(row: Row): void {
    const index = this.rows.push(row) - 1;
    const before = index * WIDTH;
    const after = before + WIDTH;
    if (after + WIDTH > this.totals.length) {
      const grown = new Float64Array(WIDTH * (index + 512));
      grown.set(this.totals);
      this.totals = grown;
    }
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
    const { totals } = this;
    const dropped = totals.slice(count * WIDTH, (count + 1) * WIDTH);
    for (let row = 0; row <= this.length - count; row++) {
      for (let at = 0; at < WIDTH; at++) totals[row * WIDTH + at] = totals[(row + count) * WIDTH + at]! - dropped[at]!;
    }
    for (const [key, known] of this.traits) {
      known.at = known.at.slice(countBelow(known.at, count)).map((index) => index - count);
      if (known.at.length === 0) this.traits.delete(key);
    }
    return this.rows.splice(0, count);
  }

  slice(from = 0, to = this.length): Slice {
    return { track: this, from: Math.max(0, from), to };
  }

  /** The index of the first row at or after a place. */
  indexOf(place: number): number {
    const index = this.rows.findIndex((row) => row.place >= place);
    return index < 0 ? this.length : index;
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
    if (at) sum = ONE * (countBelow(at, to) - countBelow(at, from));
    return { n: this.total(channel.family === 'model' ? MODELLED : TRACED, from, to), sum, squares: ONE * sum };
  }

  private total(column: number, from: number, to: number): number {
    return this.totals[to * WIDTH + column]! - this.totals[from * WIDTH + column]!;
  }
}

export const rowsOf = ({ track, from, to }: Slice): Row[] => track.rows.slice(from, to);
export const sumsOf = (channel: Channel, { track, from, to }: Slice): Sums => track.sums(channel, from, to);
export const meanOf = ({ n, sum }: Sums): number => sum / n;

/** Of both samples taken as one. */
export const pooledVariance = (a: Sums, b: Sums): number =>
  Math.max(0, a.squares + b.squares - (a.sum + b.sum) ** 2 / (a.n + b.n)) / (a.n + b.n);

/** Of the difference of the means, from the spread within each sample. */
export function standardError(a: Sums, b: Sums): number {
  const within = a.squares - a.sum ** 2 / a.n + b.squares - b.sum ** 2 / b.n;
  return Math.sqrt((Math.max(0, within) / (a.n + b.n - 2)) * (1 / a.n + 1 / b.n));
}
