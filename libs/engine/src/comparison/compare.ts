import type { Comparison, DriftStatus, Finding } from '@agentdrift/contracts';
import { ARROW } from '../summary/patterns.js';
import type { Summary } from '../summary/summary.js';
import { enoughRuns, findChanges, supportingFindings } from './findings.js';
import { scoreFindings, worstFirst } from './score.js';
import { distributions, missingSignals, patternRows, signalRows, usageRows } from './tables.js';

function statusOf(findings: readonly Finding[]): DriftStatus {
  if (findings.length === 0) return 'stable';
  return findings.some(({ severity }) => severity !== 'low') ? 'drift' : 'warn';
}

/** A single test of two sets of runs. At most 1 comparison in 100 of an unchanged agent has a finding. */
export function compare(baseline: Summary, current: Summary): Comparison {
  const judged = enoughRuns(baseline.runs, current.runs);
  const established = judged ? findChanges(baseline, current) : [];
  const status = judged ? statusOf(established) : 'unknown';
  const findings =
    status === 'drift'
      ? worstFirst([...established, ...supportingFindings(baseline, current, established)])
      : established;
  const { score, categories } = scoreFindings(findings);
  return {
    status,
    score,
    baseline_runs: baseline.runs,
    current_runs: current.runs,
    findings,
    categories,
    signals: signalRows(baseline, current, findings),
    distributions: distributions(baseline, current),
    tools: usageRows('tools', baseline, current, findings),
    transitions: usageRows('transitions', baseline, current, findings).map((row) => {
      const [from = '', to = ''] = row.name.split(ARROW);
      return { ...row, from, to };
    }),
    models: usageRows('models', baseline, current, findings),
    patterns: patternRows(baseline, current),
    missing: missingSignals(baseline, current),
  };
}
