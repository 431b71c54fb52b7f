import { testMoments } from '../stats/two-sample.js';
import type { MixTable } from '../summary/group-counter.js';
import { presenceSample, projectionSamples, type Sample } from '../summary/samples.js';
import type { Summary } from '../summary/summary.js';
import { own } from '../summary/usage.js';
import { type Sides, dominantUnit, unitOf, weightSides } from './evidence.js';
import { THREE_SIGMA } from './sizes.js';

export type Summaries = readonly [baseline: Summary, current: Summary];

function projectionsOf([baseline, current]: Summaries, table: MixTable): Sides[] {
  const after = projectionSamples(current, table);
  return projectionSamples(baseline, table).map((before, at) => [before, after[at]!]);
}

const largestDesignEffect = (all: readonly Sides[]): number =>
  Math.max(1, ...all.map((sides) => weightSides('mean', sides)[0].designEffect));

/**
 * The design effect for a test of a tool or transition mix. It is the largest among the mix's projections, which mostly
 * reflect common names, and `leader`, the name that adds most to the divergence and may be rare. Infinite if a single
 * user or conversation accounts for every move.
 */
export function mixDesignEffect(summaries: Summaries, table: MixTable, leader: string): number {
  const sampleOf = (summary: Summary): Sample =>
    presenceSample(summary, table, leader, {
      hits: own(summary[table].names, leader)?.[0] ?? 0,
      n: summary.transitions.runs,
    });
  const all: Sides[] = [[sampleOf(summaries[0]), sampleOf(summaries[1])], ...projectionsOf(summaries, table)];
  const moved = all.filter(
    (sides) => sides.every(({ slices }) => slices.size > 0) && testMoments('mean', ...sides).p <= THREE_SIGMA,
  );
  const hasOneSource = moved.length > 0 && moved.every((sides) => dominantUnit('mean', sides, () => true));
  return hasOneSource ? Infinity : largestDesignEffect(all);
}

/**
 * A lower bound on the design effect of any one name. Without ids, a name that one conversation introduced looks like a
 * change, and it has no history to show otherwise. So it is assumed to vary over time at least as much as the whole
 * mix.
 */
export function minNameDesignEffect(summaries: Summaries): number {
  const projections = [...projectionsOf(summaries, 'tools'), ...projectionsOf(summaries, 'transitions')];
  return largestDesignEffect(projections.filter((sides) => unitOf(sides) === 'runs' && sides.every(({ n }) => n > 1)));
}
