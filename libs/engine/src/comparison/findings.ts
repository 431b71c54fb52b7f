import type { Finding } from '@agentdrift/contracts';
import { FAMILIES, type Family } from '../families.js';
import { directionOf, type Signal, SIGNALS } from '../signals.js';
import { jensenShannon, meanShares, type Mix, twoMixes } from '../stats/divergence.js';
import { type Moments, type Proportion, type TestResult, twoProportions } from '../stats/two-sample.js';
import type { NameTable } from '../summary/groups.js';
import { presenceSample, type Sample } from '../summary/samples.js';
import type { Summary } from '../summary/summary.js';
import { pairedRows, SHARE_SCALE, type Usage } from '../summary/usage.js';
import { type IsLarge, testSides } from './evidence.js';
import { minNameDesignEffect, mixDesignEffect, type Summaries } from './mix-evidence.js';
import { severityOf, worstFirst } from './score.js';
import { sidesOf } from './signal-sides.js';
import { changeMultiple, matters, reaches, THREE_SIGMA } from './sizes.js';
import { changeOf, describeMove, formatNumber, formatValue, WEAKER_EVIDENCE } from './wording.js';

export { changeMultiple, reaches, THREE_SIGMA };

export const MIN_BASELINE_RUNS = 20;
export const MIN_CURRENT_RUNS = 10;
export const enoughRuns = (baseline: number, current: number): boolean =>
  baseline >= MIN_BASELINE_RUNS && current >= MIN_CURRENT_RUNS;

/** The chance of a false finding, 1 in 100, as it is split between the families of tests. */
const BUDGET = { signals: 0.005, mixes: 0.001, presence: 0.0035, models: 0.0005 };
const FALSE_DISCOVERY_RATE = 0.05;

const MIN_DIVERGENCE = 0.05;
const MEDIUM_PRESENCE_POINTS = 0.1;
const MAX_FINDINGS_PER_KIND = 10;

const level = (budget: number, tests: number): number => Math.min(THREE_SIGMA, budget / tests);

function evidenceOf(
  { test, statistic, p }: TestResult,
  baselineRuns: number,
  currentRuns: number,
): Finding['evidence'] {
  return {
    test,
    statistic: Number.isFinite(statistic) ? statistic : null,
    p_value: p,
    baseline_runs: baselineRuns,
    current_runs: currentRuns,
  };
}

/** Builds the finding for a signal that moved. The caller decides whether the move is significant. */
export function signalFinding(signal: Signal, a: Moments, b: Moments, result: TestResult): Finding {
  const change = changeOf(signal, a.mean, b.mean);
  return {
    signal: signal.name,
    subject: null,
    category: signal.category,
    severity: severityOf(Math.abs(changeMultiple(signal, a.mean, b.mean - a.mean))),
    baseline: a.mean,
    current: b.mean,
    change,
    direction: directionOf(signal, b.mean - a.mean),
    rule: 'comparison',
    summary: describeMove(signal.label, signal.unit, a.mean, b.mean, change),
    evidence: evidenceOf(result, a.n, b.n),
  };
}

interface SignalTest {
  finding: Finding;
  p: number;
  large: boolean;
}

/** One test for each signal that has enough values, and is not the same in all of them. */
function signalTests(baseline: Summary, current: Summary): SignalTest[] {
  return SIGNALS.flatMap((whole) => {
    const { signal, a, b } = sidesOf(whole, baseline, current);
    if (!a || !b || (a.variance === 0 && a.mean === b.mean)) return [];
    if (!enoughRuns(baseline.signals[signal.name]!.n, current.signals[signal.name]!.n)) return [];
    const result = testSides(signal.kind, [a, b], matters(signal));
    const finding = signalFinding(signal, a, b, result);
    return [{ finding, p: result.p, large: reaches(finding.change ?? Infinity, signal.leastChange) }];
  });
}

function signalFindings(baseline: Summary, current: Summary): Finding[] {
  const tests = signalTests(baseline, current);
  return tests
    .filter(({ p, large }) => large && p <= level(BUDGET.signals, tests.length))
    .map(({ finding }) => finding);
}

/**
 * Once drift is established, lists the other signals that moved with it: large moves that pass the Benjamini–Hochberg
 * procedure. They are given the severity `low`, so they never raise an alert or change the status.
 */
export function supportingFindings(baseline: Summary, current: Summary, established: readonly Finding[]): Finding[] {
  const tests = signalTests(baseline, current).sort((x, y) => x.p - y.p);
  const last = tests.findLastIndex(({ p }, at) => p <= (FALSE_DISCOVERY_RATE * (at + 1)) / tests.length);
  return tests
    .slice(0, last + 1)
    .filter(({ finding, large }) => large && !established.some(({ signal }) => signal === finding.signal))
    .map(({ finding }) => ({ ...finding, severity: 'low', summary: finding.summary + WEAKER_EVIDENCE }));
}

export function mixesOf(baseline: Usage, current: Usage): { names: string[]; a: Mix; b: Mix } {
  const rows = pairedRows(baseline, current);
  const mix = (runs: number, side: 1 | 2): Mix => ({
    runs,
    shares: rows.map((row) => row[side][2] / SHARE_SCALE),
    squares: rows.map((row) => row[side][3] / SHARE_SCALE ** 2),
  });
  return { names: rows.map(([name]) => name), a: mix(baseline.runs, 1), b: mix(current.runs, 2) };
}

const MIXES = [
  { signal: 'tool_mix', table: 'tools', category: 'tool', label: 'The mix of tools' },
  { signal: 'transition_mix', table: 'transitions', category: 'trajectory', label: 'The order of steps' },
] as const;

function mixFindings(baseline: Summary, current: Summary): Finding[] {
  return MIXES.flatMap(({ signal, table, category, label }): Finding[] => {
    if (!enoughRuns(baseline[table].runs, current[table].runs)) return [];
    const { names, a, b } = mixesOf(baseline[table], current[table]);
    const [before, after] = [meanShares(a), meanShares(b)];
    const divergence = jensenShannon(before, after);
    if (divergence < MIN_DIVERGENCE) return [];
    const parts = before.map((share, at) => jensenShannon([share], [after[at]!]));
    const leader = names[parts.indexOf(Math.max(...parts))]!;
    const result = twoMixes(a, b, mixDesignEffect([baseline, current], table, leader));
    if (result.p > level(BUDGET.mixes, MIXES.length)) return [];
    return [
      {
        signal,
        subject: null,
        category,
        severity: severityOf(divergence / MIN_DIVERGENCE),
        baseline: null,
        current: null,
        change: divergence,
        direction: 'changed',
        rule: 'comparison',
        summary: `${label} changed (divergence ${formatNumber(divergence)})`,
        evidence: evidenceOf(result, a.runs, b.runs),
      },
    ];
  });
}

/** Where a summary counts each family's names. */
const TABLE_OF: Record<Family['name'], NameTable> = { tool_use: 'tools', transition: 'transitions', model: 'models' };
const familyNamed = (name: Family['name']): Family => FAMILIES.find((family) => family.name === name)!;

/** How many runs have a given tool, transition or model, on each side. */
interface Presence {
  signal: Family['name'];
  subject: string;
  a: Proportion;
  b: Proportion;
}

const share = ({ hits, n }: Proportion): number => hits / n;
const moved = ({ a, b }: Presence): number => Math.abs(share(b) - share(a));

function presences(signal: Presence['signal'], a: Usage, b: Usage, runsA: number, runsB: number): Presence[] {
  if (!enoughRuns(runsA, runsB)) return [];
  return pairedRows(a, b).map(([subject, rowA, rowB]) => ({
    signal,
    subject,
    a: { hits: rowA[0], n: runsA },
    b: { hits: rowB[0], n: runsB },
  }));
}

/** Tools first, then transitions. */
function stepPresences(baseline: Summary, current: Summary): Presence[] {
  const traced = [baseline.transitions.runs, current.transitions.runs] as const;
  return [
    ...presences('tool_use', baseline.tools, current.tools, ...traced),
    ...presences('transition', baseline.transitions, current.transitions, ...traced),
  ];
}

export function presenceFinding(presence: Presence, result: TestResult): Finding {
  const { signal, subject, a, b } = presence;
  const { label, category } = familyNamed(signal);
  const change = share(b) - share(a);
  const percent = formatValue(Math.max(share(a), share(b)), 'share');
  const moveSentence = describeMove(`${label} ${subject}`, 'share', share(a), share(b), change);
  const modelSentence =
    a.hits === 0
      ? `The model ${subject} is new, in ${percent} of runs`
      : `The model ${subject} is gone, from ${percent} of runs`;
  return {
    signal,
    subject,
    category,
    severity: severityOf((2 * moved(presence)) / MEDIUM_PRESENCE_POINTS),
    baseline: share(a),
    current: share(b),
    change,
    direction: 'changed',
    rule: 'comparison',
    summary: signal === 'model' && a.hits * b.hits === 0 ? modelSentence : moveSentence,
    evidence: evidenceOf(result, a.n, b.n),
  };
}

/** A name in too few runs to ever reach significance is left out of the multiple-testing correction (Tarone, 1990). */
function couldBeSignificant({ a, b }: Presence): boolean {
  const total = a.n + b.n;
  const rare = Math.min(a.hits + b.hits, total - a.hits - b.hits);
  return (Math.min(a.n, b.n) / total) ** rare <= THREE_SIGMA;
}

/** A tool and the transitions into and out of it often have the same counts. They are one test and one finding. */
function distinctCounts(candidates: Presence[]): Presence[] {
  const seen = new Set<string>();
  return candidates.filter(({ a, b }) => !seen.has(`${a.hits} ${b.hits}`) && seen.add(`${a.hits} ${b.hits}`));
}

function isLargeIn(signal: Family['name']): IsLarge {
  const { leastChange } = familyNamed(signal);
  return (before, after) => reaches(after - before, leastChange(before, after - before));
}

function presenceFindings(summaries: Summaries, candidates: Presence[], budget: number): Finding[] {
  const testable = candidates.filter(couldBeSignificant);
  let minDesignEffect: number | undefined;
  const reported = { tool_use: 0, transition: 0, model: 0 };
  return testable
    .filter(({ signal, a, b }) => isLargeIn(signal)(share(a), share(b)))
    .sort((x, y) => moved(y) - moved(x))
    .flatMap((presence) => {
      if (reported[presence.signal] === MAX_FINDINGS_PER_KIND) return [];
      const { signal, subject, a, b } = presence;
      const required = level(budget, testable.length);
      // A cheap filter: the clustered test below never gives a smaller p-value than this one.
      if (twoProportions(a, b).p > required) return [];
      const sampleOf = (side: 0 | 1, runs: Proportion): Sample =>
        presenceSample(summaries[side], TABLE_OF[signal], subject, runs);
      const result = testSides(
        'rate',
        [sampleOf(0, a), sampleOf(1, b)],
        isLargeIn(signal),
        (minDesignEffect ??= minNameDesignEffect(summaries)),
      );
      if (result.p > required) return [];
      reported[presence.signal]++;
      return [presenceFinding(presence, result)];
    });
}

/** The changes that are both large and unlikely to be noise, worst first. They alone decide the status. */
export function findChanges(baseline: Summary, current: Summary): Finding[] {
  const models = presences('model', baseline.models, current.models, baseline.models.runs, current.models.runs);
  return worstFirst([
    ...signalFindings(baseline, current),
    ...presenceFindings([baseline, current], models, BUDGET.models),
    ...presenceFindings([baseline, current], distinctCounts(stepPresences(baseline, current)), BUDGET.presence),
    ...mixFindings(baseline, current),
  ]);
}
