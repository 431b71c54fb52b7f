import { combinationln as logChoose } from 'jstat';
import { normalTwoSided, studentTwoSided } from './distributions.js';

export interface Moments {
  n: number;
  mean: number;
  /** The sample variance, with n - 1 as its denominator. */
  variance: number;
}

export interface Proportion {
  hits: number;
  n: number;
}

/** `p` is two-sided. A signed statistic is positive when the second sample is the higher. */
export interface TestResult {
  test: string;
  statistic: number;
  p: number;
}

const EXACT_BELOW_EXPECTED = 25;

/** Two different constants give an infinite statistic; equal means give zero. */
const standardised = (difference: number, variance: number): number =>
  difference === 0 ? 0 : difference / Math.sqrt(variance);

/** Welch's test with Satterthwaite's degrees of freedom, for samples of at least two values. */
export function welch(a: Moments, b: Moments): TestResult {
  const errorA = a.variance / a.n;
  const errorB = b.variance / b.n;
  const statistic = standardised(b.mean - a.mean, errorA + errorB);
  const degrees = (errorA + errorB) ** 2 / (errorA ** 2 / (a.n - 1) + errorB ** 2 / (b.n - 1)) || a.n + b.n - 2;
  return { test: 'welch', statistic, p: studentTwoSided(statistic, degrees) };
}

/** Student's test, which pools the variances. */
export function student(a: Moments, b: Moments): TestResult {
  const degrees = a.n + b.n - 2;
  const pooled = ((a.n - 1) * a.variance + (b.n - 1) * b.variance) / degrees;
  const statistic = standardised(b.mean - a.mean, pooled * (1 / a.n + 1 / b.n));
  return { test: 'student', statistic, p: studentTwoSided(statistic, degrees) };
}

/**
 * Welch's test, with a p-value no smaller than Student's. On skewed values a small sample that happens to miss the
 * long runs has both a low mean and a low variance, which Welch's test alone takes for a change.
 */
export function twoMeans(a: Moments, b: Moments): TestResult {
  const result = welch(a, b);
  return { ...result, p: Math.max(result.p, student(a, b).p) };
}

/** Fisher's exact test: the chance of all tables with these margins that are no likelier than this one. */
export function fisherExact(a: Proportion, b: Proportion): number {
  const total = a.n + b.n;
  const { n, hits } = a.n <= b.n ? a : b;
  const hitsAreRarer = 2 * (a.hits + b.hits) <= total;
  const rare = hitsAreRarer ? a.hits + b.hits : total - a.hits - b.hits;
  const seen = hitsAreRarer ? hits : n - hits;
  const logChance = (x: number): number => logChoose(rare, x) + logChoose(total - rare, n - x) - logChoose(total, n);
  // Rounding must not break a tie between two equally likely tables.
  const limit = logChance(seen) + 1e-6;
  let p = 0;
  for (let x = 0, log = logChance(0); x <= Math.min(rare, n); x++) {
    if (log <= limit) p += Math.exp(log);
    if (x > seen && log < limit - 40) break;
    log += Math.log(((rare - x) * (n - x)) / ((x + 1) * (total - rare - n + x + 1)));
  }
  return Math.min(1, p);
}

/** The pooled z test, with Fisher's exact p-value when a cell's expected count is small. */
export function twoProportions(a: Proportion, b: Proportion): TestResult {
  const pooled = (a.hits + b.hits) / (a.n + b.n);
  const statistic = standardised(b.hits / b.n - a.hits / a.n, pooled * (1 - pooled) * (1 / a.n + 1 / b.n));
  return Math.min(pooled, 1 - pooled) * Math.min(a.n, b.n) < EXACT_BELOW_EXPECTED
    ? { test: 'fisher_exact', statistic, p: fisherExact(a, b) }
    : { test: 'two_proportions', statistic, p: normalTwoSided(statistic) };
}

/**
 * Shrinks a sample to its effective size: the number of independent runs that give the same evidence (Rao and Scott,
 * 1992).
 */
function effectiveProportion({ n, mean }: Moments, designEffect: number): Proportion {
  const size = Math.round(n / designEffect);
  return { hits: Math.round(size * mean), n: size };
}

export const UNTESTABLE: TestResult = { test: 'none', statistic: NaN, p: 1 };

/**
 * The test that fits a signal's kind. A rate's moments are those of its zeros and ones. The design effect is how many
 * times larger the variance of the difference is than if the values were independent.
 */
export function testMoments(kind: 'mean' | 'rate', a: Moments, b: Moments, designEffect = 1): TestResult {
  if (kind === 'rate') {
    const [x, y] = [effectiveProportion(a, designEffect), effectiveProportion(b, designEffect)];
    return x.n > 0 && y.n > 0 ? twoProportions(x, y) : UNTESTABLE;
  }
  if (Math.min(a.n, b.n) < 2 || designEffect === Infinity) return UNTESTABLE;
  const widened = (moments: Moments): Moments => ({ ...moments, variance: moments.variance * designEffect });
  return twoMeans(widened(a), widened(b));
}
