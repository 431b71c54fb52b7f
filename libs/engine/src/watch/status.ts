import { type DriftStatus, type Finding, HOLD_REASONS, type NearMiss } from '@agentdrift/contracts';
import { enoughRuns, findChanges, MIN_BASELINE_RUNS, MIN_CURRENT_RUNS } from '../comparison/findings.js';
import { worstFirst } from '../comparison/score.js';
import { formatNumber } from '../comparison/wording.js';
import { REPORT_WINDOW } from '../explanation/report.js';
import { signalNamed, SIGNALS } from '../signals.js';
import { summariseWithoutPatterns, type Summary } from '../summary/summary.js';
import { spread } from './baselines.js';
import { USUAL_EVIDENCE } from './budget.js';
import type { Detector } from './detector.js';
import { findingOf } from './findings.js';
import { findingsOfOneUnit } from './one-unit.js';
import { runsOf } from './onset.js';
import type { Row } from './series.js';

const NEEDED_RUNS = MIN_BASELINE_RUNS + MIN_CURRENT_RUNS;

export interface Standing {
  status: DriftStatus;
  /** The open episode's; else those of a change that has not lasted two minutes yet, or of the latest window. */
  findings: Finding[];
  /** With no change under way: the moves that came closest to one, and what held each back. */
  closest: NearMiss[];
  /** Signals that have stopped being recorded. */
  missing: string[];
  baseline: { runs: number; needed: number; pinned: boolean };
}

const summaryOf = (rows: readonly Row[]): Summary => summariseWithoutPatterns(runsOf(rows));

/** The signals that have been absent for longer than chance allows, given how often they were recorded until then. */
function missingFrom(rows: readonly Row[]): string[] {
  return SIGNALS.filter(({ read }) => {
    const end = rows.findLastIndex(({ run }) => read(run) !== null) + 1;
    const until = rows.slice(Math.max(0, end - REPORT_WINDOW.current), end);
    const recorded = until.filter(({ run }) => read(run) !== null).length;
    const absence = rows.length - end;
    return enoughRuns(until.length, absence) && -absence * Math.log(1 - (recorded - 1) / until.length) > USUAL_EVIDENCE;
  }).map(({ name }) => name);
}

function nearMisses(detector: Detector, isPartial: boolean): NearMiss[] {
  const misses: NearMiss[] = [];
  for (const candidate of detector.search(isPartial).nearest()) {
    const { heldBy, evidence, needed, contrast } = candidate;
    const { signal, subject, summary, baseline, current } = findingOf(candidate, contrast, detector.test);
    const isKnown = misses.some((miss) => miss.signal === signal && miss.subject === subject);
    if (!heldBy || isKnown || baseline === current) continue;
    const runs = formatNumber(contrast.current.to - contrast.current.from);
    const why = `${summary} in the latest ${runs} judged runs, but ${HOLD_REASONS[heldBy]}`;
    misses.push({ signal, subject, summary: why, held_by: heldBy, evidence, needed_evidence: needed });
  }
  return misses;
}

/** Where the agent stands, but for an open episode's findings and the thresholds' verdict. */
export function standingOf(detector: Detector, partialRuns: number): Standing {
  const { history, baselines, drift } = detector;
  const rows = history.recent.rows.slice(0, Math.max(NEEDED_RUNS, history.recent.length - partialRuns));
  const reference = drift || baselines.pin ? detector.normal : null;
  const split = Math.max(reference ? 0 : MIN_BASELINE_RUNS, rows.length - REPORT_WINDOW.current);
  const current = summaryOf(rows.slice(split));
  const before = summaryOf(
    reference
      ? spread(reference.track.rows, REPORT_WINDOW.baseline)
      : rows.slice(0, split).slice(-REPORT_WINDOW.baseline),
  );
  const judged = enoughRuns(before.runs, current.runs);

  function inLatestWindow(): Finding[] {
    const latest = {
      baseline: reference ?? history.recent.slice(0, split),
      current: history.recent.slice(split, rows.length),
    };
    const ofOneUnit = findingsOfOneUnit(latest, detector.test);
    const compared = findChanges(before, current).filter(
      ({ signal }) =>
        !ofOneUnit.some((finding) => finding.signal === signal) &&
        (!baselines.pin || signalNamed(signal)?.floor === undefined),
    );
    return worstFirst([...compared, ...ofOneUnit]);
  }

  const findings = drift?.findings ?? (judged ? inLatestWindow() : []);
  const calm = judged || history.judged >= NEEDED_RUNS ? 'stable' : 'unknown';
  return {
    status: drift?.opened ? 'drift' : findings.length > 0 ? 'warn' : calm,
    findings,
    closest: judged && !drift ? nearMisses(detector, partialRuns > 0) : [],
    missing: missingFrom([...(history.frozen?.rows ?? []), ...rows]),
    baseline: { runs: Math.min(history.judged, NEEDED_RUNS), needed: NEEDED_RUNS, pinned: baselines.pin !== null },
  };
}
