import { DAY_MS, SECOND_MS, type Sensitivity } from '@agentdrift/contracts';
import { directionOf } from '../signals.js';
import type { Release } from './releases.js';
import { RUNS_PER_SECOND } from './sampler.js';
import type { Series } from './series.js';
import { type Contrast, momentsOf, type Track } from './track.js';

// Chance reaches an evidence of x about e^-x of the time, so a test that may spend k times the usual share of the budget
// of false episodes needs ln(k) less evidence.

/** One false episode in this many runs or in this time, whichever takes longer. */
const BUDGET = { runs: 100_000, ms: 35 * DAY_MS };
/** The evidence that keeps to the budget. `npm run bench:detection -- --only calibration` measures it. */
export const USUAL_EVIDENCE = 15;
/** What it takes to name a series beside the one that opened an episode, or to keep the episode open. */
export const SUPPORTING_EVIDENCE = USUAL_EVIDENCE / 2;
/** One step of priority or of sensitivity multiplies a test's share by this. */
const STEP = 10;
const SENSITIVITY_STEPS: Record<Sensitivity, number> = { low: -1, normal: 0, high: 1 };
/** The window that gets the usual share. */
export const USUAL_WINDOW_RUNS = 48;
/** That of the series with the largest share. */
export const MIN_SURCHARGE = -Math.log(STEP);
/** The windows together try a new split about once in this many runs, which is what a release's one split stands in for. */
const RUNS_PER_SPLIT = 3;
/** A release may spend the budget of at most this many runs: a hundredth of one false episode. */
const MAX_SAVED_RUNS = BUDGET.runs / STEP ** 2;

/** The evidence that a change needs in an agent that has been judged on these rows. */
export function neededEvidence({ rows }: Track, sensitivity: Sensitivity): number {
  const [first, last] = [rows[0]!, rows.at(-1)!];
  const spanMs = Math.abs(last.run.started_at - first.run.started_at);
  const runsPerMs = Math.min((last.place - first.place + 1) / spanMs, RUNS_PER_SECOND / SECOND_MS);
  // A busy agent has more runs in 35 days than the budget's 100,000. A new one has not yet shown that it is busy.
  const excess = Math.min((runsPerMs * BUDGET.ms) / BUDGET.runs, last.place / STEP ** 2);
  // In its first window an agent has few splits to try, and so few chances to be wrong.
  const steps = SENSITIVITY_STEPS[sensitivity] + Number(last.place < USUAL_WINDOW_RUNS);
  return USUAL_EVIDENCE - Math.log(STEP ** steps / Math.max(1, excess));
}

/**
 * A short window is renewed often, and so has more chances to be wrong than a long one. Equal false episodes from each
 * would take the whole logarithm; a third of it leaves more of the budget to the short ones, which are the quick ones.
 */
export const windowSurcharge = (runs: number): number => Math.log(USUAL_WINDOW_RUNS / runs) / 3;

function shareOf(series: Series, { baseline, current }: Contrast): number {
  if (series.kind === 'tail') return 1;
  const [was, is] = [momentsOf(series, baseline).mean, momentsOf(series, current).mean];
  if (series.kind === 'trait') {
    const { traits } = baseline.track;
    if (was > 0 || !series.family.newIsNotable) return Math.min(1, STEP / traits.size);
    // Where many names were seen only once or twice, more are yet to be seen for the first time (Good, 1953).
    const rare = [...traits.values()].filter(({ trait, at }) => trait.family.newIsNotable && at.length <= 2);
    return STEP / (1 + rare.length);
  }
  const direction = directionOf(series.signal, is - was);
  if (direction === 'worse') return ['quality', 'guardrail'].includes(series.signal.category) ? STEP : 1;
  // A ratio that falls may be its divisor rising.
  return series.per || (direction === 'changed' && is > was) ? 1 : 1 / Math.sqrt(STEP);
}

/** Worse quality or safety and new names get a step more, benign moves half a step less, and all other traits share one step. */
export const seriesSurcharge = (series: Series, contrast: Contrast): number => -Math.log(shareOf(series, contrast));

/** A release is one known place to look, which may spend what the runs since the last release have saved up. */
export const releaseDiscount = ({ gap }: Release): number =>
  Math.log(Math.max(1, Math.min(gap, MAX_SAVED_RUNS) / RUNS_PER_SPLIT));
