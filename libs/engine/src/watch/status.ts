import type { DriftStatus, Finding } from '@agentdrift/contracts';
import { enoughRuns, findChanges, LEAST_BASELINE_RUNS, LEAST_CURRENT_RUNS } from '../comparison/findings.js';
import { missingSignals } from '../comparison/tables.js';
import { signalNamed } from '../signals.js';
import { emptySummary, summarise, type Summary } from '../summary/summary.js';
import type { Detector } from './detector.js';
import type { PlacedRun } from './packing.js';

const WINDOW = { current: 50, baseline: 200 };
const NEEDED_RUNS = LEAST_BASELINE_RUNS + LEAST_CURRENT_RUNS;

export interface Standing {
  status: DriftStatus;
  /** The open episode's; else those of a change that has not lasted two minutes yet, or of the latest window. */
  findings: Finding[];
  /** Signals that have stopped being recorded. */
  missing: string[];
  baseline: { runs: number; needed: number; pinned: boolean };
}

/** Without patterns, which cost more than all the rest and give no finding. */
function summaryOf(rows: readonly PlacedRun[]): Summary {
  const summary = emptySummary();
  summary.patterns.depth = 0;
  return summarise(
    rows.map(({ run }) => run),
    summary,
  );
}

const spread = (rows: readonly PlacedRun[], count: number): PlacedRun[] =>
  rows.filter((_, at) => at % Math.ceil(rows.length / count) === 0);

/** Where the agent stands, but for an open episode's findings and the thresholds' verdict. */
export function standingOf({ history, baselines, drift }: Detector): Standing {
  const { rows } = history.recent;
  const reference = drift || baselines.pin ? baselines.normal.track.rows : null;
  const split = Math.max(reference ? 0 : LEAST_BASELINE_RUNS, rows.length - WINDOW.current);
  const current = summaryOf(rows.slice(split));
  const before = summaryOf(
    reference ? spread(reference, WINDOW.baseline) : rows.slice(0, split).slice(-WINDOW.baseline),
  );
  const older =
    reference || split <= WINDOW.baseline
      ? before
      : summaryOf(spread([...history.archive, ...rows.slice(0, split)], WINDOW.current));
  const judged = enoughRuns(before.runs, current.runs);
  const compared = judged && !drift ? findChanges(before, current) : [];
  const findings =
    drift?.findings ?? compared.filter(({ signal }) => !baselines.pin || signalNamed(signal)?.floor === undefined);
  const calm = judged || history.judged >= NEEDED_RUNS ? 'stable' : 'unknown';
  return {
    status: drift?.opened ? 'drift' : findings.length > 0 ? 'warn' : calm,
    findings,
    missing: [...new Set([...missingSignals(before, current), ...missingSignals(older, current)])],
    baseline: { runs: Math.min(history.judged, NEEDED_RUNS), needed: NEEDED_RUNS, pinned: baselines.pin !== null },
  };
}
