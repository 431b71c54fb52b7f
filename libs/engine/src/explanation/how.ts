import { ERASED, type Explanation, type Finding, type Fingerprint, type StepChange } from '@agentdrift/contracts';
import { sidesOf } from '../comparison/signal-sides.js';
import { formatNumber, listed } from '../comparison/wording.js';
import { signalNamed } from '../signals.js';
import { groupBy, rankShares, sampleMoments, sum } from '../stats/sample.js';
import { ARROW } from '../summary/patterns.js';
import type { Summary } from '../summary/summary.js';
import { pairedRows } from '../summary/usage.js';
import { type Feature, valuesOf } from './features.js';

type How = Explanation['how'];
type Edge = StepChange & { from: string; to: string };

const MIN_MOVE = { perRun: 0.25, relative: 0.2 };
const MAX_STEPS = 5;
const MAX_LOOPS = 2;
const STEPS_IN_SENTENCE = 3;
const TYPICAL_RUNS = 3;

const gain = ({ baseline, current }: StepChange): number => current - baseline;
const largestFirst = (a: StepChange, b: StepChange): number => Math.abs(gain(b)) - Math.abs(gain(a));
const isLarge = (step: StepChange): boolean =>
  Math.abs(gain(step)) >= Math.max(MIN_MOVE.perRun, MIN_MOVE.relative * step.baseline);

function edgesOf({ transitions: a }: Summary, { transitions: b }: Summary): Edge[] {
  if (a.runs <= 0 || b.runs <= 0) return [];
  return pairedRows(a, b).map(([name, rowA, rowB]) => {
    const [from = '', to = ''] = name.split(ARROW);
    return { name, from, to, baseline: rowA[1] / a.runs, current: rowB[1] / b.runs };
  });
}

function changedSteps(edges: Edge[], findings: readonly Finding[]): StepChange[] {
  const named = new Set(findings.flatMap(({ subject }) => subject?.split(ARROW) ?? []));
  const cameOrWent = ({ name, baseline, current }: StepChange): boolean =>
    named.has(name) && Math.min(baseline, current) <= Math.max(baseline, current) / 2;
  return [...groupBy(edges, ({ to }) => to)]
    .map(([name, into]) => ({
      name,
      baseline: sum(into.map((edge) => edge.baseline)),
      current: sum(into.map((edge) => edge.current)),
    }))
    .filter((step) => step.name !== 'END' && (isLarge(step) || cameOrWent(step)))
    .sort(largestFirst)
    .slice(0, MAX_STEPS);
}

function shortestCycle(first: Edge, edges: readonly Edge[]): Edge[] | undefined {
  const paths = new Map([[first.to, [first]]]);
  for (const [end, path] of paths) {
    if (end === first.from) return path;
    for (const edge of edges) if (edge.from === end && !paths.has(edge.to)) paths.set(edge.to, [...path, edge]);
  }
  return undefined;
}

/** Cycles whose transitions all became more, or all less, frequent. A cycle is as frequent as its rarest transition. */
function changedLoops(edges: Edge[]): StepChange[] {
  const moved = edges.filter(isLarge).sort(largestFirst);
  const used = new Set<Edge>();
  const loops: StepChange[] = [];
  for (const first of moved) {
    const free = moved.filter((edge) => !used.has(edge) && gain(edge) * gain(first) > 0);
    const cycle = used.has(first) ? undefined : shortestCycle(first, free);
    if (!cycle) continue;
    for (const edge of cycle) used.add(edge);
    const loop = {
      name: [first.from, ...cycle.map(({ to }) => to)].join(ARROW),
      baseline: Math.min(...cycle.map(({ baseline }) => baseline)),
      current: Math.min(...cycle.map(({ current }) => current)),
    };
    // A cycle taken at most once a run is only an added or dropped step, not a loop, unless the step follows itself.
    if (cycle.length === 1 || Math.max(loop.baseline, loop.current) > 1) loops.push(loop);
  }
  return loops.slice(0, MAX_LOOPS);
}

const times = ({ baseline, current }: StepChange): string =>
  `${formatNumber(baseline)} to ${formatNumber(current)} times a run`;

function sentence(steps: StepChange[], loops: StepChange[], findings: readonly Finding[]): string | null {
  const clauses = (what: string, items: StepChange[]): string[] =>
    [1, -1].flatMap((sign) => {
      const parts = items.filter((item) => sign * gain(item) > 0).map((item) => `${item.name} (${times(item)})`);
      return parts.length > 0 ? [`${sign > 0 ? 'gained' : 'lost'} ${what}${listed(parts)}`] : [];
    });
  const parts = [...clauses('the loop ', loops.slice(0, 1)), ...clauses('', steps.slice(0, STEPS_IN_SENTENCE))];
  if (parts.length > 0) return `Runs ${parts.join('; ')}.`;
  const orders = findings.filter(({ signal }) => signal === 'transition').slice(0, STEPS_IN_SENTENCE);
  const moves = orders.map(({ subject, change }) => `${subject} ${(change ?? 0) > 0 ? 'more' : 'less'} often`);
  return moves.length > 0 ? `The same steps come in another order: ${listed(moves)}.` : null;
}

/** With no findings about steps or tools, their differences are noise and are left out. */
export function howChanged(
  before: Summary,
  after: Summary,
  findings: readonly Finding[],
): Omit<How, `typical_${string}`> {
  const aboutSteps = findings.some(({ category }) => ['trajectory', 'tool', 'guardrail'].includes(category));
  const edges = aboutSteps ? edgesOf(before, after) : [];
  const steps = changedSteps(edges, findings);
  const loops = changedLoops(edges);
  const { a, b } = sidesOf(signalNamed('cost_usd')!, before, after);
  return {
    summary: sentence(steps, loops, findings),
    steps,
    loops,
    extra_cost_per_1000_runs_usd: a && b && findings.length > 0 ? (b.mean - a.mean) * 1000 : null,
  };
}

function nearestToMiddle(runs: readonly Fingerprint[], features: readonly Feature[]): string[] {
  const ranks = features.map((feature) => rankShares(runs.map(feature)));
  return runs
    .map(({ run_id }, at) => ({ run_id, distance: sum(ranks.map((shares) => ((shares[at] ?? 0) - 0.5) ** 2)) }))
    .filter(({ run_id }) => run_id !== ERASED)
    .sort((a, b) => a.distance - b.distance)
    .slice(0, TYPICAL_RUNS)
    .map(({ run_id }) => run_id);
}

/**
 * Picks example runs from before and after. They are the most median of the runs that show their side's value of the
 * first feature, so that even a rare change appears in the examples.
 */
export function typicalRuns(
  before: readonly Fingerprint[],
  after: readonly Fingerprint[],
  features: readonly Feature[],
): Pick<How, `typical_${'before' | 'after'}`> {
  const [lead = signalNamed('steps')!.read, ...others] = features;
  const [was, is] = [before, after].map((runs) => sampleMoments(valuesOf(runs, lead)).mean) as [number, number];
  const pick = (runs: readonly Fingerprint[], side: number): string[] => {
    const showing = runs.filter((run) => side * ((lead(run) ?? NaN) - (was + is) / 2) > 0);
    return nearestToMiddle(features.length > 0 && showing.length > 0 ? showing : runs, [lead, ...others]);
  };
  return { typical_before: pick(before, was - is), typical_after: pick(after, is - was) };
}
