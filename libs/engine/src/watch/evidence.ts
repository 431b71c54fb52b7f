import { isYesOrNo, type Series } from './series.js';
import { type Contrast, type Moments, momentsOf, pooledVariance, type Slice } from './track.js';

// Evidence is a log-likelihood ratio: how much better the scores tell two samples of independent runs apart than chance
// does. Twice the evidence is chi-squared with one degree of freedom, so 12.5 is a z of 5.

/** Scores are binned for the fit, and clipped where fewer than 1 in 2,000 normal ones fall. */
const CLIP_DEVIATIONS = 3.5;
const BINS_PER_DEVIATION = 8;
const BINS = 2 * CLIP_DEVIATIONS * BINS_PER_DEVIATION + 1;
const NEWTON = { rounds: 25, tolerance: 0.01 };

/** Two standard errors, the usual bar for "probably not chance", and three, the bar for "surely not". */
export const MARGIN = 2;
export const CHANCE_DEVIATIONS = 3;

export const zOf = (evidence: number): number => Math.sqrt(2 * evidence);

const xLogX = (x: number): number => (x > 0 ? x * Math.log(x) : 0);
const logLikelihood = (hits: number, n: number): number => xLogX(hits) + xLogX(n - hits) - xLogX(n);

/** From moments alone. For a yes-or-no it is the G-test, and exact; skew inflates it for the others. */
export function roughEvidence(series: Series, a: Moments, b: Moments): number {
  const variance = pooledVariance(a, b);
  if (!(variance > 0)) return 0;
  if (!isYesOrNo(series)) return (b.mean - a.mean) ** 2 / (2 * variance * (1 / a.n + 1 / b.n));
  const [hitsA, hitsB] = [a.mean * a.n, b.mean * b.n];
  return logLikelihood(hitsA, a.n) + logLikelihood(hitsB, b.n) - logLikelihood(hitsA + hitsB, a.n + b.n);
}

/** Its counts add up to `n`. */
function histogram(
  series: Series,
  { track, from, to }: Slice,
  n: number,
  centre: number,
  deviation: number,
): Float64Array {
  const [counts, scores] = [new Float64Array(BINS), track.scores(series)];
  let total = 0;
  for (let at = from; at < to; at++) {
    const bin = Math.round(((scores[at]! - centre) / deviation + CLIP_DEVIATIONS) * BINS_PER_DEVIATION);
    if (Number.isNaN(bin)) continue;
    const { weight } = track.rows[at]!;
    counts[Math.max(0, Math.min(BINS - 1, bin))]! += weight;
    total += weight;
  }
  return counts.map((count) => (count * n) / total);
}

interface Fit {
  likelihood: number;
  /** Newton's step towards the best intercept and slope. */
  step: [number, number];
}

function logisticFit(a: Float64Array, b: Float64Array, intercept: number, slope: number): Fit {
  let [likelihood, g0, g1, h00, h01, h11] = [0, 0, 0, 0, 0, 0];
  for (let bin = 0; bin < BINS; bin++) {
    const n = a[bin]! + b[bin]!;
    if (n === 0) continue;
    const x = bin / BINS_PER_DEVIATION - CLIP_DEVIATIONS;
    const logit = intercept + slope * x;
    const p = 1 / (1 + Math.exp(-logit));
    likelihood += b[bin]! * logit - n * (Math.max(0, logit) + Math.log1p(Math.exp(-Math.abs(logit))));
    g0 += b[bin]! - n * p;
    g1 += (b[bin]! - n * p) * x;
    h00 += n * p * (1 - p);
    h01 += n * p * (1 - p) * x;
    h11 += n * p * (1 - p) * x * x;
  }
  const determinant = h00 * h11 - h01 * h01;
  return { likelihood, step: [(h11 * g0 - h01 * g1) / determinant, (h00 * g1 - h01 * g0) / determinant] };
}

/**
 * The likelihood-ratio test of a logistic regression of "is this run a current one?" on its score. It assumes no shape
 * for the scores, and one wild run can add no more than the logarithm of (all runs / current runs).
 */
export function evidenceBetween(series: Series, { baseline, current }: Contrast): number {
  const [a, b] = [momentsOf(series, baseline), momentsOf(series, current)];
  const deviation = Math.sqrt(pooledVariance(a, b));
  if (isYesOrNo(series) || !(deviation > 0)) return roughEvidence(series, a, b);
  const centre = (a.n * a.mean + b.n * b.mean) / (a.n + b.n);
  const counts = [
    histogram(series, baseline, a.n, centre, deviation),
    histogram(series, current, b.n, centre, deviation),
  ] as const;
  let [intercept, slope, stride] = [Math.log(b.n / a.n), 0, 1];
  let best = logisticFit(...counts, intercept, slope);
  for (let round = 0; round < NEWTON.rounds; round++) {
    const next = [intercept + stride * best.step[0], slope + stride * best.step[1]] as const;
    const fit = logisticFit(...counts, ...next);
    const gain = fit.likelihood - best.likelihood;
    if (gain >= 0) [best, intercept, slope, stride] = [fit, ...next, 1];
    else stride /= 2;
    if (Math.abs(gain) < NEWTON.tolerance) break;
  }
  return Math.max(0, best.likelihood - logLikelihood(b.n, a.n + b.n));
}
