import type { Signal } from '../signals.js';

/** The p-value of |z| = 3. Nothing more lenient ever decides a status. */
export const THREE_SIGMA = 0.0027;

/** Sums carry rounding, which must not decide a change that is exactly the least. */
export const reaches = (size: number, least: number): boolean => Math.abs(size) >= least * (1 - 1e-9);

/** An amount near zero is measured against this, not against itself. */
export const floorOf = (signal: Signal): number => signal.floor ?? (signal.unit === 'score' ? 0.05 : 1);

/** A difference as a multiple of the least change. */
export function changeMultiple(signal: Signal, baseline: number, difference: number): number {
  return difference / signal.leastChange / (signal.kind === 'rate' ? 1 : Math.max(Math.abs(baseline), floorOf(signal)));
}

export const matters =
  (signal: Signal) =>
  (baseline: number, current: number): boolean =>
    reaches(changeMultiple(signal, baseline, current - baseline), 1);
