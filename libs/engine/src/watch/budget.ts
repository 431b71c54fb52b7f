import { DAY_MS, SECOND_MS, type Sensitivity } from '@agentdrift/contracts';
import { directionOf } from '../signals.js';
import type { Channel } from './channels.js';
import type { Release } from './releases.js';
import { RUNS_PER_SECOND } from './sampler.js';
import { meanOf, type Slice, sumsOf, type Track } from './track.js';

// How the budget of false episodes is shared out. Asking for ln(k) more evidence divides a test's share by about k.

/** Gives under one false episode per 100,000 runs, as measured by `npm run bench:detection`. */
const USUAL_EVIDENCE = 14.9;
const SENSITIVITY_STEP: Record<Sensitivity, number> = { low: Math.LN10, normal: 0, high: -Math.LN10 };
const BUDGET = { runs: 100_000, ms: 35 * DAY_MS };
const FIRST_RUNS = { count: 40, discount: 2 };
const USUAL_WINDOW_RUNS = 48;
const WINDOW_SLOPE = 0.35;
const USUAL_TRAITS = 10;
const SURCHARGES = { failures: -2.2, quality: -1.5, newcomer: -3.5, tail: 0.5, fall: 1, improvement: 1 };
const RUNS_PER_LOOK = 3;
const MOST_SAVED_RUNS = 1000;

/** The evidence that a change needs in an agent that has been judged on these rows. */
export function leastEvidence({ rows }: Track, sensitivity: Sensitivity): number {
  const [first, last] = [rows[0]!, rows.at(-1)!];
  const spanMs = Math.abs(last.run.started_at - first.run.started_at);
  const runsPerMs = Math.min(rows.length / spanMs, RUNS_PER_SECOND / SECOND_MS);
  // A busy agent has more runs in 35 days than the budget's 100,000. A new one has not yet shown that it is busy.
  const excess = Math.min((runsPerMs * BUDGET.ms) / BUDGET.runs, last.place / 100);
  const start = last.place < FIRST_RUNS.count ? FIRST_RUNS.discount : 0;
  return USUAL_EVIDENCE + SENSITIVITY_STEP[sensitivity] + Math.log(Math.max(1, excess)) - start;
}

/** A short window is renewed often, and so has many more chances to be wrong than a long one. */
export const windowSurcharge = (runs: number): number => WINDOW_SLOPE * Math.log(USUAL_WINDOW_RUNS / runs);

/** Where many tools were seen only once or twice, more are yet to be seen for the first time (Good and Turing). */
function rareNames({ traits }: Track): number {
  return [...traits.values()].filter(({ trait, at }) => trait.family !== 'transition' && at.length <= 2).length;
}

/** The most goes to what is likeliest to matter, and an agent's many tools and transitions share one part. */
export function channelSurcharge(channel: Channel, baseline: Slice, current: Slice): number {
  const [was, is] = [meanOf(sumsOf(channel, baseline)), meanOf(sumsOf(channel, current))];
  if (channel.kind === 'tail') return SURCHARGES.tail;
  if (channel.kind === 'trait') {
    if (was === 0 && channel.family !== 'transition')
      return SURCHARGES.newcomer + Math.log(1 + rareNames(baseline.track));
    return Math.log(Math.max(1, baseline.track.traits.size / USUAL_TRAITS));
  }
  const direction = directionOf(channel.signal, is - was);
  if (direction === 'better') return SURCHARGES.improvement;
  if (direction === 'changed') return is > was ? 0 : SURCHARGES.fall;
  if (!['quality', 'guardrail'].includes(channel.signal.category)) return 0;
  return channel.signal.kind === 'rate' ? SURCHARGES.failures : SURCHARGES.quality;
}

/** A release is one known place to look, which may spend what the runs since the last release have saved up. */
export const releaseDiscount = ({ gap }: Release): number =>
  Math.log(Math.max(1, Math.min(gap, MOST_SAVED_RUNS) / RUNS_PER_LOOK));
