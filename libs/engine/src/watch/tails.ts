import { fromScore, type Measure, type Row, type Tail, TAIL_MEASURES, tailOf } from './series.js';
import { momentsOf, type Slice } from './track.js';

/** A tail starts at one of these times a power of ten, so that a sentence can name its start exactly. */
const ROUND_NUMBERS = [1, 1.5, 2, 3, 5, 7];
/** Runs are extreme from this many standard deviations above the mean score. Under 3% of normal scores are. */
const EXTREME_DEVIATIONS = 2;
export const MAX_EXTREME_SHARE = 0.03;

/** The round numbers from just above `least` up to `most`, in order. Counts have only the whole ones. */
function roundNumbers({ signal }: Measure, least: number, most: number): number[] {
  const numbers: number[] = [];
  for (let power = Math.floor(Math.log10(least > 0 ? least : most / 10)); 10 ** power <= most; power++)
    numbers.push(...ROUND_NUMBERS.map((digits) => Number(`${digits}e${power}`)));
  return numbers.filter(
    (value) => value > least && value <= most && (signal.unit === 'usd' || Number.isInteger(value)),
  );
}

function extremeFrom(measure: Measure, baseline: Slice): number {
  const { mean, variance } = momentsOf(measure, baseline);
  // The margin keeps a constant's rounding from making the constant itself extreme.
  return fromScore(measure, mean + EXTREME_DEVIATIONS * Math.sqrt(variance) + 1e-6);
}

/** The two highest tails of each measure that a run is in, of those that are extreme for the baseline. */
export function tailsReachedBy({ run }: Row, baseline: Slice): Tail[] {
  const tails: Tail[] = [];
  for (const measure of TAIL_MEASURES) {
    const value = measure.read(run);
    if (!value) continue;
    const extreme = extremeFrom(measure, baseline);
    if (value > extreme)
      for (const from of roundNumbers(measure, extreme, value).slice(-2)) tails.push(tailOf(measure, from));
  }
  return tails;
}

/** The three lowest tails of each measure that are extreme for the baseline. */
export function tailsOf(baseline: Slice): Tail[] {
  return TAIL_MEASURES.flatMap((measure) => {
    const extreme = extremeFrom(measure, baseline);
    const starts = extreme > 0 ? roundNumbers(measure, extreme, 10 * extreme) : [];
    return starts.slice(0, 3).map((from) => tailOf(measure, from));
  });
}
