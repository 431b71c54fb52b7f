import { DAY_MS, SECOND_MS, type Sensitivity } from '@agentdrift/contracts';
import type { Channel } from './channels.js';
import type { Release } from './releases.js';
import { RUNS_PER_SECOND } from './sampler.js';
import type { Track } from './track.js';

// Each step of ln(10) in the evidence that is asked for divides the false episodes by about ten.

/** Gives under one false episode per 100,000 runs, as measured by `npm run bench:detection`. */
const USUAL_EVIDENCE = 14;
const SENSITIVITY_STEP: Record<Sensitivity, number> = { low: Math.LN10, normal: 0, high: -Math.LN10 };
const BUDGET = { runs: 100_000, ms: 35 * DAY_MS };
const USUAL_TRAITS = 12;
const RUNS_PER_LOOK = 10;
const MOST_SAVED_RUNS = 1000;

/** The evidence that a change needs in an agent that has been judged on these rows. */
export function leastEvidence({ rows }: Track, sensitivity: Sensitivity): number {
  const [first, last] = [rows[0]!, rows.at(-1)!];
  const runsPerMs = Math.min(
    rows.length / Math.abs(last.run.started_at - first.run.started_at),
    RUNS_PER_SECOND / SECOND_MS,
  );
  // A busy agent has more runs in 35 days than the budget's 100,000. A new one has not yet shown that it is busy.
  const excess = Math.min((runsPerMs * BUDGET.ms) / BUDGET.runs, last.place / 100);
  return USUAL_EVIDENCE + SENSITIVITY_STEP[sensitivity] + Math.log(Math.max(1, excess));
}

/** An agent's many tools and transitions share one part of the budget. */
export const surcharge = (channel: Channel, { traits }: Track): number =>
  channel.kind === 'trait' ? Math.log(Math.max(1, traits.size / USUAL_TRAITS)) : 0;

/** A release is one known place to look, which may spend what the runs since the last release have saved up. */
export const discount = ({ gap }: Release): number =>
  Math.log(Math.max(1, Math.min(gap, MOST_SAVED_RUNS) / RUNS_PER_LOOK));
