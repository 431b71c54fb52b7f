import type { Gate, GateCheck, GateVerdict } from '@agentdrift/contracts';
import { dominantUnit, unitOf, weightSides, type WeightedSides } from '../comparison/evidence.js';
import { enoughRuns, findChanges, MIN_BASELINE_RUNS, MIN_CURRENT_RUNS } from '../comparison/findings.js';
import { sidesOf, type SignalSides } from '../comparison/signal-sides.js';
import { matters } from '../comparison/sizes.js';
import { signalRow } from '../comparison/tables.js';
import { describeMove, listed, midSentence } from '../comparison/wording.js';
import { comesFromReplays, type Signal, signalNamed } from '../signals.js';
import { betweenReleases } from '../stats/batch-means.js';
import { anytimeMargin, differenceOf } from '../stats/confidence-sequence.js';
import { type Sample, signalSample } from '../summary/samples.js';
import { momentsOf, type Summary } from '../summary/summary.js';
import { GATED, toleranceOf } from './tolerance.js';

/**
 * The error rates, however often the gate is queried: failing an unchanged agent, and passing a regression as large as
 * the tolerance.
 */
const FALSE_FAIL = 0.01;
const FALSE_PASS = 0.05;
const MIN_RUNS_TO_PASS = 30;
const WORST_FIRST: GateVerdict[] = ['fail', 'inconclusive', 'pass'];

/**
 * Skips a signal that the baseline rarely records, which could never be decided. One that only the candidate lacks
 * keeps the gate inconclusive.
 */
function applies(signal: Signal, a: Summary, b: Summary): boolean {
  const recorded = momentsOf(a, signal)?.n ?? 0;
  if (comesFromReplays(signal)) return recorded >= MIN_RUNS_TO_PASS && momentsOf(b, signal) !== null;
  return recorded > 0 && recorded >= Math.min(MIN_RUNS_TO_PASS, a.runs / 2);
}

type Bounds = Pick<GateCheck, 'verdict' | 'worst_case'>;
const UNBOUNDED: Bounds = { verdict: 'inconclusive', worst_case: null };

function boundsOf(signal: Signal, a: Sample, b: Sample, checks: number): Bounds {
  const worse = signal.worse === 'down' ? -1 : 1;
  const [difference, ...ratio] = weightSides(signal.kind, [a, b], betweenReleases);
  if (difference.designEffect === Infinity) return UNBOUNDED;
  const bounded = (weighted: WeightedSides, alpha: number): { estimate: number; margin: number } => {
    const measured = differenceOf(signal.kind, weighted.a, weighted.b, weighted.designEffect);
    return { estimate: worse * measured.estimate, margin: anytimeMargin(measured, alpha) };
  };
  const regression = worse * (b.mean - a.mean);
  const { estimate, margin } = bounded(difference, FALSE_PASS);
  const worstCase = Math.max(regression, estimate) + margin;
  if (regression <= 0 || !matters(signal)(a.mean, b.mean))
    return { verdict: worstCase < toleranceOf(signal, a.mean) ? 'pass' : 'inconclusive', worst_case: worstCase };
  // A pass needs every check to pass, so only failing has to be corrected for the number of checks.
  const isSure = [difference, ...ratio]
    .map((weighted) => bounded(weighted, FALSE_FAIL / checks))
    .some((bound) => bound.estimate > bound.margin);
  const fails = isSure && !dominantUnit(signal.kind, [a, b], matters(signal));
  return { verdict: fails ? 'fail' : 'inconclusive', worst_case: worstCase };
}

function check(signal: Signal, baseline: Summary, candidate: Summary, checks: number): GateCheck {
  const sides = sidesOf(signal, baseline, candidate);
  const [allA, allB] = [signalSample(baseline, signal)!, signalSample(candidate, signal)];
  const rowOf = (shown: SignalSides, bounds: Bounds): GateCheck => ({
    ...signalRow(shown),
    tolerance: toleranceOf(signal, shown.a!.mean),
    ...bounds,
  });
  if (!allB || !enoughRuns(allA.n, allB.n)) return rowOf(sides, UNBOUNDED);
  const bounds = boundsOf(signal, sides.a!, sides.b!, checks);
  if (bounds.verdict !== 'pass') return rowOf(sides, bounds);
  if (Math.min(allA.n, allB.n) < MIN_RUNS_TO_PASS) return rowOf(sides, { ...bounds, verdict: 'inconclusive' });
  if (allB.n - sides.b!.n <= 1) return rowOf(sides, bounds);
  // One outlier is an accident. Several may be what is wrong with the candidate, so it has to pass with them too.
  const withOutliers = boundsOf(signal, allA, allB, checks);
  return withOutliers.verdict === 'pass'
    ? rowOf(sides, bounds)
    : rowOf({ signal, without: '', a: allA, b: allB }, withOutliers);
}

/** What an inconclusive check needs more of: users, conversations or runs. */
function unitInShortSupply(open: GateCheck, baseline: Summary, candidate: Summary): string {
  const { signal, a, b } = sidesOf(signalNamed(open.signal)!, baseline, candidate);
  if (!a || !b) return 'runs';
  const source = matters(signal)(a.mean, b.mean) ? dominantUnit(signal.kind, [a, b], matters(signal)) : undefined;
  return source ?? unitOf([a, b]);
}

function reasonFor(verdict: GateVerdict, checks: GateCheck[], a: Summary, b: Summary): string {
  const deciding = checks.filter((row) => row.verdict === verdict);
  const labels = (rows: GateCheck[]): string => listed(rows.map(({ label }) => midSentence(label)));
  if (verdict === 'pass') return 'No signal got worse by more than its tolerance.';
  if (verdict === 'fail') {
    const moves = deciding
      .slice(0, 3)
      .map((row) => describeMove(row.label, row.unit, row.baseline!, row.current!, row.change));
    return `The candidate is worse: ${listed(moves.map(midSentence))}.`;
  }
  if (!enoughRuns(a.runs, b.runs)) {
    return `Too few runs to judge: ${a.runs} of ${MIN_BASELINE_RUNS} baseline and ${b.runs} of ${MIN_CURRENT_RUNS} candidate runs.`;
  }
  if (checks.length === 0) return "The baseline's runs record no signal to judge by.";
  const missing = deciding.filter(({ current }) => current === null);
  if (missing.length > 0) return `The candidate's runs do not record ${labels(missing)}.`;
  return `More ${unitInShortSupply(deciding[0]!, a, b)} are needed to rule out a regression in ${labels(deciding)}.`;
}

/** Whether candidate `b` may replace `a`. It may be asked again and again as runs arrive. */
export function judgeGate(a: Summary, b: Summary): Gate {
  const signals = GATED.filter((signal) => applies(signal, a, b));
  const checks = signals
    .map((signal) => check(signal, a, b, signals.length))
    .sort((x, y) => WORST_FIRST.indexOf(x.verdict) - WORST_FIRST.indexOf(y.verdict));
  const verdict = checks[0]?.verdict ?? 'inconclusive';
  const passed = (name: string): boolean => checks.every((row) => row.signal !== name || row.verdict === 'pass');
  return {
    verdict,
    reason: reasonFor(verdict, checks, a, b),
    baseline_runs: a.runs,
    current_runs: b.runs,
    checks,
    other_changes: findChanges(a, b).filter(({ signal, direction }) => direction !== 'worse' && passed(signal)),
  };
}
