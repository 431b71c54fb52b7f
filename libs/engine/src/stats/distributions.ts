import { gammaln, ibeta } from 'jstat';

const PRECISION = 1e-14;
const MAX_TERMS = 10_000;
/** Stands in for a zero denominator. */
const TINY = 1e-300;

/** P(|T| ≥ |t|) for Student's t. The incomplete beta function gives the tail directly, however small it is. */
export const studentTwoSided = (t: number, degrees: number): number =>
  Number(ibeta(degrees / (degrees + t * t), degrees / 2, 0.5));

/** P(|Z| ≥ |z|) for a standard normal variable. */
export const normalTwoSided = (z: number): number => chiSquaredTail(z * z, 1);

/**
 * P(X ≥ statistic) for a chi-squared variable, whose degrees of freedom need not be whole: the regularised upper
 * incomplete gamma function.
 *
 * jStat has only the lower tail, and one minus that rounds every p-value under 1e-16 to zero. stdlib's `gammainc` 0.3.1
 * has the upper one, but is wrong by up to 5% above 200 degrees of freedom. The tests hold a case of each.
 */
export function chiSquaredTail(statistic: number, degrees: number): number {
  if (statistic <= 0) return 1;
  if (statistic === Infinity) return 0;
  const a = degrees / 2;
  const x = statistic / 2;
  const factor = Math.exp(a * Math.log(x) - x - gammaln(a));
  // Each expansion converges quickly on its own side of a + 1.
  return x >= a + 1 ? factor / upperGammaFraction(a, x) : Math.max(0, 1 - factor * lowerGammaSeries(a, x));
}

/** Legendre's continued fraction for the upper tail, evaluated by Lentz's method. */
function upperGammaFraction(a: number, x: number): number {
  let value = x + 1 - a;
  for (let i = 1, c = value, d = 0; i < MAX_TERMS; i++) {
    const numerator = i * (a - i);
    const denominator = x + 2 * i + 1 - a;
    d = 1 / (denominator + numerator * d || TINY);
    c = denominator + numerator / c || TINY;
    value *= c * d;
    if (Math.abs(c * d - 1) < PRECISION) break;
  }
  return value;
}

/** The power series for the lower tail. */
function lowerGammaSeries(a: number, x: number): number {
  let sum = 0;
  for (let i = 1, term = 1 / a; term > sum * PRECISION; term *= x / (a + i++)) sum += term;
  return sum;
}
