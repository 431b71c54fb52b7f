const PRECISION = 1e-14;
const MOST_TERMS = 10_000;
const TINY = 1e-300;

/** Stirling's series, after moving the argument up to where it is good to 14 digits. */
function logGamma(x: number): number {
  let product = 1;
  for (; x < 15; x++) product *= x;
  const r = 1 / (x * x);
  const series = (1 / 12 - r * (1 / 360 - r * (1 / 1260 - r * (1 / 1680 - r / 1188)))) / x;
  return (x - 0.5) * Math.log(x) - x + Math.log(2 * Math.PI) / 2 + series - Math.log(product);
}

export const logChoose = (n: number, k: number): number => logGamma(n + 1) - logGamma(k + 1) - logGamma(n - k + 1);

/** b(0) + a(1) / (b(1) + a(2) / (b(2) + …)), by Lentz's method. */
function continuedFraction(a: (i: number) => number, b: (i: number) => number): number {
  let value = b(0) || TINY;
  for (let i = 1, c = value, d = 0; i < MOST_TERMS; i++) {
    const numerator = a(i);
    d = 1 / (b(i) + numerator * d || TINY);
    c = b(i) + numerator / c || TINY;
    value *= c * d;
    if (Math.abs(c * d - 1) < PRECISION) break;
  }
  return value;
}

/** P(X ≥ statistic) for a chi-squared variable, whose degrees of freedom need not be whole. */
export function chiSquaredTail(statistic: number, degrees: number): number {
  if (statistic <= 0) return 1;
  if (statistic === Infinity) return 0;
  const a = degrees / 2;
  const x = statistic / 2;
  const front = Math.exp(a * Math.log(x) - x - logGamma(a));
  if (x >= a + 1)
    return (
      front /
      continuedFraction(
        (i) => i * (a - i),
        (i) => x + 2 * i + 1 - a,
      )
    );
  let sum = 0;
  for (let i = 1, term = 1 / a; term > sum * PRECISION; term *= x / (a + i++)) sum += term;
  return Math.max(0, 1 - front * sum);
}

/** P(|Z| ≥ |z|) for a standard normal variable. */
export const normalTwoSided = (z: number): number => chiSquaredTail(z * z, 1);

function regularisedBeta(x: number, a: number, b: number): number {
  if (x <= 0) return 0;
  if (x > (a + 1) / (a + b + 2)) return 1 - regularisedBeta(1 - x, b, a);
  const front = Math.exp(a * Math.log(x) + b * Math.log1p(-x) + logGamma(a + b) - logGamma(a) - logGamma(b));
  const numerator = (i: number): number => {
    const m = i >> 1;
    return (x * (i % 2 === 0 ? m * (b - m) : -(a + m) * (a + b + m))) / ((a + i - 1) * (a + i));
  };
  return front / a / continuedFraction(numerator, () => 1);
}

/** P(|T| ≥ |t|) for Student's t. */
export const studentTwoSided = (t: number, degrees: number): number =>
  regularisedBeta(degrees / (degrees + t * t), degrees / 2, 0.5);
