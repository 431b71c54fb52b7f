import type { DriftStatus, Finding } from '@agentdrift/contracts';
import { enoughRuns, findChanges, LEAST_BASELINE_RUNS, LEAST_CURRENT_RUNS } from '../comparison/findings.js';
import { signalNamed, SIGNALS } from '../signals.js';
import { summariseWithoutPatterns, type Summary } from '../summary/summary.js';
import type { Detector } from './detector.js';
import type { PlacedRun } from './packing.js';

const WINDOW = { current: 50, baseline: 200 };
const MISSING_BY_CHANCE = 1e-6;
const NEEDED_RUNS = LEAST_BASELINE_RUNS + LEAST_CURRENT_RUNS;

export interface Standing {
  status: DriftStatus;
  /** The open episode's; else those of a change that has not lasted two minutes yet, or of the latest window. */
  findings: Finding[];
  /** Signals that have stopped being recorded. */
  missing: string[];
  baseline: { runs: number; needed: number; pinned: boolean };
}

const summaryOf = (rows: readonly PlacedRun[]): Summary => summariseWithoutPatterns(rows.map(({ run }) => run));

const spread = (rows: readonly PlacedRun[]): PlacedRun[] =>
  rows.filter((_, at) => at % Math.ceil(rows.length / WINDOW.baseline) === 0);

/** The signals that have been absent for longer than chance allows, given how often they were recorded until then. */
function missingFrom(rows: readonly PlacedRun[]): string[] {
  return SIGNALS.filter(({ read }) => {
    const end = rows.findLastIndex(({ run }) => read(run) !== null) + 1;
    const until = rows.slice(Math.max(0, end - WINDOW.current), end);
    const recorded = until.filter(({ run }) => read(run) !== null).length;
    const absence = rows.length - end;
    return enoughRuns(until.length, absence) && (1 - (recorded - 1) / until.length) ** absence < MISSING_BY_CHANCE;
  }).map(({ name }) => name);
}

/** Where the agent stands, but for an open episode's findings and the thresholds' verdict. */
export function standingOf({ history, baselines, drift }: Detector, partialRuns: number): Standing {
  const rows = history.recent.rows.slice(0, Math.max(NEEDED_RUNS, history.recent.length - partialRuns));
  const reference = drift || baselines.pin ? baselines.normal.track.rows : null;
  const split = Math.max(reference ? 0 : LEAST_BASELINE_RUNS, rows.length - WINDOW.current);
  const current = summaryOf(rows.slice(split));
  const before = summaryOf(reference ? spread(reference) : rows.slice(0, split).slice(-WINDOW.baseline));
  const judged = enoughRuns(before.runs, current.runs);
  const compared = judged && !drift ? findChanges(before, current) : [];
  const findings =
    drift?.findings ?? compared.filter(({ signal }) => !baselines.pin || signalNamed(signal)?.floor === undefined);
  const calm = judged || history.judged >= NEEDED_RUNS ? 'stable' : 'unknown';
  return {
    status: drift?.opened ? 'drift' : findings.length > 0 ? 'warn' : calm,
    findings,
    missing: missingFrom([...history.archive, ...(baselines.pin || !reference ? [] : reference), ...rows]),
    baseline: { runs: Math.min(history.judged, NEEDED_RUNS), needed: NEEDED_RUNS, pinned: baselines.pin !== null },
  };
}
