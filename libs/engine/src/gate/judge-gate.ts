import type { Gate, GateCheck, GateVerdict } from '@agentdrift/contracts';
import {
  changeMultiple,
  enoughRuns,
  findChanges,
  LEAST_BASELINE_RUNS,
  LEAST_CURRENT_RUNS,
  reaches,
} from '../comparison/findings.js';
import { signalRow } from '../comparison/tables.js';
import { describeMove, listed, midSentence } from '../comparison/wording.js';
import { comesFromReplays, type Signal, SIGNALS } from '../signals.js';
import { anytimeMargin, differenceOf } from '../stats/confidence-sequence.js';
import { momentsOf, type Summary } from '../summary/summary.js';

/** Over any number of looks: the chance of failing an unchanged agent, and of passing a regression of the tolerance. */
const FALSE_FAIL = 0.01;
const FALSE_PASS = 0.05;
const LEAST_RUNS_TO_PASS = 30;
const RATE_TOLERANCE = 0.1;
const WORST_FIRST: GateVerdict[] = ['fail', 'inconclusive', 'pass'];

/** More steps or calls is a regression for a release, and fewer is not. An answer's length is neither. */
const GATED = SIGNALS.filter(({ worse, unit }) => worse !== 'either' || unit === 'count');

function toleranceOf(signal: Signal, baseline: number): number {
  if (signal.kind === 'rate') return RATE_TOLERANCE;
  if (signal.unit === 'score') return RATE_TOLERANCE * Math.max(1, Math.abs(baseline));
  return 2 / changeMultiple(signal, baseline, 1);
}

/** A signal that the baseline hardly has could never be settled. One that only the candidate lacks holds the gate. */
function applies(signal: Signal, a: Summary, b: Summary): boolean {
  const recorded = momentsOf(a, signal)?.n ?? 0;
  if (comesFromReplays(signal)) return recorded >= LEAST_RUNS_TO_PASS && momentsOf(b, signal) !== null;
  return recorded > 0 && recorded >= Math.min(LEAST_RUNS_TO_PASS, a.runs / 2);
}

function check(signal: Signal, summaryA: Summary, summaryB: Summary, checks: number): GateCheck {
  const a = momentsOf(summaryA, signal)!;
  const b = momentsOf(summaryB, signal);
  const row = { ...signalRow(signal, a, b), tolerance: toleranceOf(signal, a.mean) };
  if (!b || !enoughRuns(a.n, b.n)) return { ...row, verdict: 'inconclusive', worst_case: null };

  const difference = differenceOf(signal.kind, a, b);
  const regression = signal.worse === 'down' ? -difference.estimate : difference.estimate;
  const matters = regression > 0 && reaches(changeMultiple(signal, a.mean, regression), 1);
  // A pass needs every check to pass, so only failing has to be corrected for the number of checks.
  const worstCase = regression + anytimeMargin(difference, FALSE_PASS);
  const fails = matters && regression > anytimeMargin(difference, FALSE_FAIL / checks);
  const passes = !matters && worstCase < row.tolerance && Math.min(a.n, b.n) >= LEAST_RUNS_TO_PASS;
  return { ...row, verdict: fails ? 'fail' : passes ? 'pass' : 'inconclusive', worst_case: worstCase };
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
    return `Too few runs to judge: ${a.runs} of ${LEAST_BASELINE_RUNS} baseline and ${b.runs} of ${LEAST_CURRENT_RUNS} candidate runs.`;
  }
  if (checks.length === 0) return "The baseline's runs record no signal to judge by.";
  const missing = deciding.filter(({ current }) => current === null);
  if (missing.length > 0) return `The candidate's runs do not record ${labels(missing)}.`;
  return `More runs are needed to rule out a regression in ${labels(deciding)}.`;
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
