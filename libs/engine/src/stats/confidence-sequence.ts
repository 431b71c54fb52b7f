import type { Moments } from './two-sample.js';

/** Tunes the bound, which is narrowest at about ten times this `information`: 300 runs on each side. */
const PRIOR_INFORMATION = 15;
/** Successes and failures added to each sample of a rate, so that seeing none yet does not give a variance of zero. */
const PSEUDO_COUNT = 2;

export interface Difference {
  estimate: number;
  error: number;
  /** The size of a single sample whose mean would be as precise as this difference. */
  information: number;
}

function smoothed({ n, mean }: Moments): Moments {
  const size = n + 2 * PSEUDO_COUNT;
  const rate = (n * mean + PSEUDO_COUNT) / size;
  return { n: size, mean: rate, variance: rate * (1 - rate) };
}

/** `b` minus `a`, with the larger of Welch's and the pooled standard error, for the reason given at `twoMeans`. */
export function differenceOf(kind: 'mean' | 'rate', first: Moments, second: Moments, designEffect = 1): Difference {
  const effective = (moments: Moments): Moments => ({ ...moments, n: moments.n / designEffect });
  const [x, y] = [effective(first), effective(second)];
  const [a, b] = kind === 'rate' ? [smoothed(x), smoothed(y)] : [x, y];
  const separate = a.variance / a.n + b.variance / b.n;
  const pooled = a.variance / b.n + b.variance / a.n;
  return {
    estimate: second.mean - first.mean,
    error: Math.sqrt(Math.max(separate, pooled)),
    information: 1 / (1 / x.n + 1 / y.n),
  };
}

/**
 * How far the truth may lie on one side of the estimate. The chance that it is ever further, over any number of looks at
 * growing samples, is `alpha`: the one-sided normal mixture bound of Waudby-Smith and others, "Time-uniform central limit
 * theory and asymptotic confidence sequences". Like Welch's test, it rests on the means being nearly normal.
 */
export function anytimeMargin({ error, information }: Difference, alpha: number): number {
  const ratio = information / PRIOR_INFORMATION;
  return error * Math.sqrt(2 * (1 + 1 / ratio) * Math.log(1 + Math.sqrt(1 + ratio) / (2 * alpha)));
}
