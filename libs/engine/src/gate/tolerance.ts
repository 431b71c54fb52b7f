import { changeMultiple } from '../comparison/sizes.js';
import { type Signal, SIGNALS } from '../signals.js';

const RATE_TOLERANCE = 0.1;
const MIN_CHANGES_TOLERATED = 2;

/**
 * The signals that the gate checks. For a release, more steps or calls count as worse. Response length has no worse
 * direction, so it is left out.
 */
export const GATED = SIGNALS.filter(({ worse, unit }) => worse !== 'either' || unit === 'count');

/** The regression that a release has to stay below, in the signal's unit. */
export function toleranceOf(signal: Signal, baseline: number): number {
  if (signal.kind === 'rate') return RATE_TOLERANCE;
  if (signal.unit === 'score') return RATE_TOLERANCE * Math.max(1, Math.abs(baseline));
  return MIN_CHANGES_TOLERATED / changeMultiple(signal, baseline, 1);
}

/** `toleranceOf` for an amount, as a share of its baseline. */
export const relativeToleranceOf = ({ leastChange }: Signal): number => MIN_CHANGES_TOLERATED * leastChange;
