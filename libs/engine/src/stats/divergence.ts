import { chiSquaredTail } from './distributions.js';
import { type Moments, testMoments, type TestResult } from './two-sample.js';

/**
 * How runs divide their calls among names. Each run's shares add up to 1; the arrays hold each name's sum of shares and
 * of squared shares.
 */
export interface Mix {
  runs: number;
  shares: number[];
  squares: number[];
}

/**
 * The variance due to storing shares in thousandths. Without this floor, rounding could make a constant share differ
 * significantly.
 */
const ROUNDING_VARIANCE = 0.001 ** 2 / 12;

const klTerm = (p: number, q: number): number => (p > 0 ? p * Math.log(p / q) : 0);

/** The Jensen–Shannon divergence in bits: 0 for equal distributions, 1 for disjoint ones. */
export function jensenShannon(p: readonly number[], q: readonly number[]): number {
  let sum = 0;
  p.forEach((share, at) => {
    const middle = (share + q[at]!) / 2;
    sum += klTerm(share, middle) + klTerm(q[at]!, middle);
  });
  return Math.max(0, sum / (2 * Math.LN2));
}

export const meanShares = ({ runs, shares }: Mix): number[] => shares.map((sum) => sum / runs);

/**
 * Whether two mixes differ by more than sampling runs gives. The statistic is the smaller of G, which is the divergence
 * weighted by sample size, and Pearson's: G is too large when many names are rare, Pearson's when one side is small.
 *
 * Calls within a run are not independent, so under no change it is a weighted sum of chi-squared variables (Rao and
 * Scott, 1981). The weights add up to the run-to-run variances over the mean shares, and none exceeds 1, because a
 * run's shares add up to 1. The p-value is that of the heaviest tail that those two facts allow.
 */
function wholeMix(a: Mix, b: Mix, designEffect: number): Omit<TestResult, 'test'> {
  const runs = a.runs + b.runs;
  let g = 0;
  let pearson = 0;
  let expected = 0;
  a.shares.forEach((sumA, at) => {
    const sumB = b.shares[at]!;
    const mean = (sumA + sumB) / runs;
    if (mean <= 0) return;
    g += 2 * (klTerm(sumA, mean * a.runs) + klTerm(sumB, mean * b.runs));
    pearson += (sumA / a.runs - sumB / b.runs) ** 2 / mean / (1 / a.runs + 1 / b.runs);
    expected += (a.squares[at]! + b.squares[at]! - runs * mean * mean) / (runs - 1) / mean;
  });
  const statistic = Math.max(0, Math.min(g, pearson)) / designEffect;
  const weight = Math.min(1, expected);
  const p = expected > 1e-9 ? chiSquaredTail(statistic / weight, expected / weight) : 1;
  return { statistic, p };
}

function shareMoments({ runs, shares, squares }: Mix, at: number): Moments {
  const mean = shares[at]! / runs;
  return { n: runs, mean, variance: Math.max(ROUNDING_VARIANCE, (squares[at]! - runs * mean * mean) / (runs - 1)) };
}

/**
 * Combines two tests by Bonferroni's rule. The test of the whole mix detects many small moves. The test of each name's
 * share detects one large move sooner, because it uses that share's own variance. Both allow for the design effect.
 */
export function twoMixes(a: Mix, b: Mix, designEffect = 1): TestResult {
  const whole = wholeMix(a, b, designEffect);
  const single = Math.min(
    ...a.shares.map((_, at) => testMoments('mean', shareMoments(a, at), shareMoments(b, at), designEffect).p),
  );
  const p = Math.min(1, 2 * whole.p, 2 * single * Math.max(1, a.shares.length));
  return { test: 'jensen_shannon', statistic: whole.statistic, p };
}
