import type { Unit } from '@agentdrift/contracts';
import type { Signal } from '../signals.js';
import type { Moments } from '../stats/two-sample.js';

export type Sign = 1 | -1;

/**
 * The count, sums and histogram of one signal over many runs. Values are integers in their unit's resolution, and the
 * sum of squares is a multi-word integer, so addition is exact and does not depend on order.
 */
export interface Tally {
  n: number;
  sum: number;
  /** Absent for a rate, as are the bins. */
  squares?: [high: number, low: number, highest?: number];
  bins?: Record<number, number>;
  /** The sum of each bin's values, by which outliers can be left out exactly. Older summaries lack some or all. */
  binSums?: Record<number, number>;
}

export const RESOLUTION: Record<Unit, number> = {
  count: 1,
  tokens: 1,
  chars: 1,
  share: 1,
  ms: 1e3,
  score: 1e6,
  usd: 1e9,
};
const WORD = 2 ** 40;
const LARGEST = 1e14;

const EDGES = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9];
for (let decade = 1; decade <= LARGEST / 10; decade *= 10) {
  EDGES.push(...[10, 12, 15, 20, 25, 30, 40, 50, 60, 70, 80, 90].map((edge) => edge * decade));
}

function binOf(value: number): number {
  if (value < 0) return -1 - binOf(-value - 1);
  let low = 0;
  for (let high = EDGES.length; high - low > 1;) {
    const middle = (low + high) >> 1;
    if (EDGES[middle]! <= value) low = middle;
    else high = middle;
  }
  return low;
}

/** A bin holds the values from its own edge up to the next bin's. */
export const binEdge = (signal: Signal, bin: number): number =>
  (Math.sign(bin) * EDGES[Math.abs(bin)]!) / RESOLUTION[signal.unit];

/**
 * Adds to the multi-word sum of squares. The third word is stored only when needed, such as for a run that lasts a
 * fortnight.
 */
function addSquares(tally: Tally, high: number, low: number, highest = 0): void {
  const squares = (tally.squares ??= [0, 0]);
  const carry = Math.floor(low / WORD);
  const rest = squares[1] + (low - carry * WORD);
  const overflow = rest >= WORD ? 1 : 0;
  squares[1] = rest - overflow * WORD;
  const middle = squares[0] + (high % WORD) + (carry % WORD) + overflow;
  const above = Math.floor(middle / WORD);
  const top = (squares[2] ?? 0) + highest + Math.trunc(high / WORD) + Math.trunc(carry / WORD) + above;
  squares[0] = middle - above * WORD;
  if (top !== 0) squares[2] = top;
  else if (squares.length > 2) squares.pop();
}

function addToBin(bins: Record<number, number>, bin: number, amount: number): void {
  const total = (bins[bin] ?? 0) + amount;
  if (total === 0) delete bins[bin];
  else bins[bin] = total;
}

/** Returns the value as it is summed: a whole multiple of its unit's resolution. */
export function addValue(tally: Tally, signal: Signal, value: number, sign: Sign): number {
  tally.n += sign;
  if (signal.kind === 'rate') {
    tally.sum += sign * value;
    return value;
  }
  const whole = Math.max(-LARGEST, Math.min(LARGEST, Math.round(value * RESOLUTION[signal.unit])));
  const bin = binOf(whole);
  tally.sum += sign * whole;
  addSquares(tally, 0, sign * whole * whole);
  addToBin((tally.bins ??= {}), bin, sign);
  addToBin((tally.binSums ??= {}), bin, sign * whole);
  return whole;
}

export function addTally(into: Tally, other: Tally, sign: Sign): void {
  into.n += sign * other.n;
  into.sum += sign * other.sum;
  if (other.squares) addSquares(into, sign * other.squares[0], sign * other.squares[1], sign * (other.squares[2] ?? 0));
  for (const part of ['bins', 'binSums'] as const) {
    const added = other[part];
    if (!added) continue;
    const bins = (into[part] ??= {});
    for (const bin in added) addToBin(bins, Number(bin), sign * added[Number(bin)]!);
  }
}

export const hasAllBinSums = ({ sum, binSums = {} }: Tally): boolean =>
  Math.abs(Object.values(binSums).reduce((rest, part) => rest - part, sum)) <= Math.abs(sum) * 1e-14;

export const sumOfSquares = ({ sum, squares }: Tally): number =>
  squares ? ((squares[2] ?? 0) * WORD + squares[0]) * WORD + squares[1] : sum;

export const isEmptyTally = ({ n, sum, squares, bins = {} }: Tally): boolean =>
  n === 0 && sum === 0 && !squares?.some(Boolean) && Object.keys(bins).length === 0;

export function tallyMoments(tally: Tally, signal: Signal): Moments {
  const { n, sum } = tally;
  const scale = RESOLUTION[signal.unit];
  const spread = sumOfSquares(tally) - (sum * sum) / n;
  return { n, mean: sum / n / scale, variance: n > 1 ? Math.max(0, spread) / (n - 1) / scale ** 2 : 0 };
}
