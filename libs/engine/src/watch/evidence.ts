import { type Channel, isYesOrNo, type Measure, ONE, scoreOf } from './channels.js';
import { meanOf, pooledVariance, rowsOf, type Slice, type Sums, sumsOf } from './track.js';

// Evidence is a log-likelihood ratio: how much better the scores tell the two samples apart than chance does.
// Twice the evidence is chi-squared with one degree of freedom, so 12.5 is a z of 5.

const CLIP_DEVIATIONS = 3.5;
const BINS_PER_DEVIATION = 8;
const BINS = 2 * CLIP_DEVIATIONS * BINS_PER_DEVIATION + 1;
const FAR_LAGS = [16, 19, 22, 25];
/** The windows that look most changed are those with the longest clusters, not those with average ones. */
const UNEVEN_CLUSTERS = 2;

const xLogX = (x: number): number => (x > 0 ? x * Math.log(x) : 0);
const logLikelihood = (hits: number, n: number): number => xLogX(hits) + xLogX(n - hits) - xLogX(n);

/** The G-test of two proportions. */
export const proportionEvidence = (hitsA: number, a: number, hitsB: number, b: number): number =>
  logLikelihood(hitsA, a) + logLikelihood(hitsB, b) - logLikelihood(hitsA + hitsB, a + b);

/** From sums alone, and 0 if it is clearly below `least`. Exact for a yes-or-no channel; skew inflates it for others. */
export function roughEvidence(channel: Channel, a: Sums, b: Sums, least = 0): number {
  const normal = (meanOf(b) - meanOf(a)) ** 2 / (2 * pooledVariance(a, b) * (1 / a.n + 1 / b.n));
  if (!(normal > least / 2)) return 0;
  return isYesOrNo(channel) ? proportionEvidence(a.sum / ONE, a.n, b.sum / ONE, b.n) : normal;
}

function histogram({ index }: Measure, { track, from, to }: Slice, mean: number, deviation: number): number[] {
  const counts = Array.from({ length: BINS }, () => 0);
  for (let at = from; at < to; at++) {
    const bin = Math.round(
      ((track.rows[at]!.scores[index]! - mean) / deviation + CLIP_DEVIATIONS) * BINS_PER_DEVIATION,
    );
    if (!Number.isNaN(bin)) counts[Math.max(0, Math.min(BINS - 1, bin))]!++;
  }
  return counts;
}

interface Fit {
  likelihood: number;
  /** Newton's step towards the best intercept and slope. */
  step: [number, number];
}

function logisticFit(a: readonly number[], b: readonly number[], intercept: number, slope: number): Fit {
  let [likelihood, g0, g1, h00, h01, h11] = [0, 0, 0, 0, 0, 0];
  for (let bin = 0; bin < BINS; bin++) {
    const n = a[bin]! + b[bin]!;
    if (n === 0) continue;
    const x = bin / BINS_PER_DEVIATION - CLIP_DEVIATIONS;
    const logit = intercept + slope * x;
    const p = 1 / (1 + Math.exp(-logit));
    likelihood += b[bin]! * logit - n * (logit > 30 ? logit : Math.log1p(Math.exp(logit)));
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
export function evidenceBetween(channel: Channel, baseline: Slice, current: Slice): number {
  const [a, b] = [sumsOf(channel, baseline), sumsOf(channel, current)];
  if (channel.kind !== 'measure' || isYesOrNo(channel)) return roughEvidence(channel, a, b);
  const deviation = Math.sqrt(pooledVariance(a, b));
  if (!(deviation > 0)) return 0;
  const mean = (a.sum + b.sum) / (a.n + b.n);
  const counts = [histogram(channel, baseline, mean, deviation), histogram(channel, current, mean, deviation)] as const;
  let [intercept, slope, stride] = [Math.log(b.n / a.n), 0, 1];
  let best = logisticFit(...counts, intercept, slope);
  for (let round = 0; round < 25; round++) {
    const next = [intercept + stride * best.step[0], slope + stride * best.step[1]] as const;
    const fit = logisticFit(...counts, ...next);
    const gain = fit.likelihood - best.likelihood;
    if (gain >= 0) [best, intercept, slope, stride] = [fit, ...next, 1];
    else stride /= 2;
    if (Math.abs(gain) < 0.01) break;
  }
  return best.likelihood - logLikelihood(b.n, a.n + b.n);
}

/** Half the mean squared difference between scores that are `lag` runs apart. */
function semivariance(scores: readonly number[], lag: number): number {
  let total = 0;
  for (let at = lag; at < scores.length; at++) total += (scores[at]! - scores[at - lag]!) ** 2;
  return total / (2 * (scores.length - lag));
}

/**
 * How many runs carry the information of one independent run. Runs of one conversation or batch resemble each other,
 * which shows in the baseline as neighbours that differ less than runs a little further apart.
 */
export function clustering(channel: Channel, baseline: Slice): number {
  const scores = rowsOf(baseline)
    .map((row) => scoreOf(channel, row))
    .filter((score) => !Number.isNaN(score));
  if (scores.length < 2 * FAR_LAGS.at(-1)!) return 1;
  const far = FAR_LAGS.reduce((sum, lag) => sum + semivariance(scores, lag), 0) / FAR_LAGS.length;
  let excess = 0;
  for (let lag = 1; lag < FAR_LAGS[0]!; lag++) {
    const correlation = 1 - semivariance(scores, lag) / far;
    if (!(correlation * Math.sqrt(scores.length) > (lag === 1 ? 3 : 1))) break;
    excess += 2 * correlation;
  }
  return 1 + UNEVEN_CLUSTERS * excess;
}
