import type { Comparison, Distribution, Finding, SignalRow, UsageComparison } from '@agentdrift/contracts';
import { comesFromReplays, SIGNALS } from '../signals.js';
import { twoProportions } from '../stats/two-sample.js';
import { cutPatterns } from '../summary/patterns.js';
import type { Summary } from '../summary/summary.js';
import { binEdge } from '../summary/tally.js';
import { own, pairedRows, SHARE_SCALE, type UsageRow } from '../summary/usage.js';
import { enoughRuns, THREE_SIGMA } from './findings.js';
import { sidesOf, type SignalSides } from './signal-sides.js';
import { changeOf } from './wording.js';

const MAX_USAGE_ROWS = 100;
const MAX_PATTERN_ROWS = 15;
/** A signal counts as no longer recorded when its coverage falls to this fraction of the baseline's. */
const STOPPED = 0.1;

const part = (count: number | undefined, total: number): number => (total > 0 ? (count ?? 0) / total : 0);

export function signalRow({ signal, a, b }: SignalSides): Omit<SignalRow, 'category' | 'severity'> {
  return {
    signal: signal.name,
    label: signal.label,
    unit: signal.unit,
    baseline: a?.mean ?? null,
    current: b?.mean ?? null,
    change: a && b ? changeOf(signal, a.mean, b.mean) : null,
    baseline_runs: a?.n ?? 0,
    current_runs: b?.n ?? 0,
  };
}

export function signalRows(baseline: Summary, current: Summary, findings: readonly Finding[]): SignalRow[] {
  return SIGNALS.map((signal) => ({
    ...signalRow(sidesOf(signal, baseline, current)),
    category: signal.category,
    severity: findings.find((finding) => finding.signal === signal.name)?.severity ?? null,
  }));
}

export function distributions(baseline: Summary, current: Summary): Distribution[] {
  return SIGNALS.flatMap((signal) => {
    const a = baseline.signals[signal.name];
    const b = current.signals[signal.name];
    const bins = Object.keys({ ...a?.bins, ...b?.bins })
      .map(Number)
      .sort((x, y) => x - y)
      .map((bin) => ({
        from: binEdge(signal, bin),
        to: binEdge(signal, bin + 1),
        baseline: part(a?.bins?.[bin], a?.n ?? 0),
        current: part(b?.bins?.[bin], b?.n ?? 0),
      }));
    return bins.length > 0 ? [{ signal: signal.name, bins }] : [];
  });
}

export function usageRows(
  table: 'tools' | 'transitions' | 'models',
  baseline: Summary,
  current: Summary,
  findings: readonly Finding[],
): UsageComparison[] {
  const side = (summary: Summary, row: UsageRow): UsageComparison['baseline'] => {
    const { runs } = table === 'models' ? summary.models : summary.transitions;
    return {
      runs: part(row[0], runs),
      per_run: part(row[1], runs),
      mix: part(row[2] / SHARE_SCALE, summary[table].runs),
    };
  };
  const used = (row: UsageComparison): number => row.baseline.runs + row.current.runs;
  return pairedRows(baseline[table], current[table])
    .map(([name, a, b]) => ({
      name,
      baseline: side(baseline, a),
      current: side(current, b),
      flagged: findings.some(({ subject }) => subject === name),
    }))
    .sort((x, y) => Number(y.flagged) - Number(x.flagged) || used(y) - used(x))
    .slice(0, MAX_USAGE_ROWS);
}

export function patternRows(baseline: Summary, current: Summary): Comparison['patterns'] {
  const a = cutPatterns(baseline.patterns, current.patterns.depth).runs;
  const b = cutPatterns(current.patterns, baseline.patterns.depth).runs;
  return [...new Set([...Object.keys(a), ...Object.keys(b)])]
    .sort()
    .map((pattern) => ({
      pattern,
      baseline: part(own(a, pattern), baseline.transitions.runs),
      current: part(own(b, pattern), current.transitions.runs),
    }))
    .sort((x, y) => Math.max(y.baseline, y.current) - Math.max(x.baseline, x.current))
    .slice(0, MAX_PATTERN_ROWS);
}

/** The signals that the baseline recorded and that the current runs have, significantly, almost stopped recording. */
export function missingSignals(baseline: Summary, current: Summary): string[] {
  if (!enoughRuns(baseline.runs, current.runs)) return [];
  return SIGNALS.filter((signal) => {
    const a = { hits: baseline.signals[signal.name]?.n ?? 0, n: baseline.runs };
    const b = { hits: current.signals[signal.name]?.n ?? 0, n: current.runs };
    const stopped = a.hits > 0 && b.hits / b.n <= (STOPPED * a.hits) / a.n;
    return stopped && !comesFromReplays(signal) && twoProportions(a, b).p <= THREE_SIGMA / SIGNALS.length;
  }).map(({ name }) => name);
}
