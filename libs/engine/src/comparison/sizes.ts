import type { Signal } from '../signals.js';

/** The two-sided p-value of |z| = 3. No test that decides a status uses a larger threshold. */
export const THREE_SIGMA = 0.0027;

/** `|size| >= min`, with a tolerance so that rounding cannot reject a change of exactly the threshold. */
export const reaches = (size: number, min: number): boolean => Math.abs(size) >= min * (1 - 1e-9);

/** The smallest denominator of a relative change, so that a baseline near zero does not make every change huge. */
export const floorOf = (signal: Signal): number => signal.floor ?? (signal.unit === 'score' ? 0.05 : 1);

/** A difference as a multiple of the signal's `leastChange`, the smallest change that matters. */
export function changeMultiple(signal: Signal, baseline: number, difference: number): number {
  return difference / signal.leastChange / (signal.kind === 'rate' ? 1 : Math.max(Math.abs(baseline), floorOf(signal)));
}

export const matters =
  (signal: Signal) =>
  (baseline: number, current: number): boolean =>
    reaches(changeMultiple(signal, baseline, current - baseline), 1);
