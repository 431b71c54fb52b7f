import type { Comparison, Explanation, Fingerprint, Report, VersionChange } from '@agentdrift/contracts';
import { compare } from '../comparison/compare.js';
import { MIN_BASELINE_RUNS, MIN_CURRENT_RUNS } from '../comparison/findings.js';
import { summarise, type Summary } from '../summary/summary.js';
import { explain } from './explain.js';
import { type Feature, featuresOf } from './features.js';
import { howChanged } from './how.js';
import { type ChangePoint, changePoint, onsetAt } from './onset.js';
import { describeVersionChange, whatChanged } from './sentence.js';
import { versionChanges } from './version-changes.js';

export interface WindowOptions {
  window?: number;
  baseline?: number;
  segmentBy?: string | null;
}

/** The latest runs, and those before them, that a report compares unless it is asked for others. */
export const REPORT_WINDOW = { current: 50, baseline: 200 };
const FEATURES_FOR_ONSET = 12;

const tooFewRuns = ({ baseline_runs, current_runs }: Comparison): string =>
  `Too few runs to judge: ${baseline_runs} of ${MIN_BASELINE_RUNS} baseline and ${current_runs} of ${MIN_CURRENT_RUNS} current runs.`;

/**
 * The size of the current window. With too few runs, the baseline gets its minimum first, then the window gets up to a
 * third.
 */
function currentSize(runs: number, window: number, baseline: number): number {
  const third = Math.min(Math.floor(runs / 3), runs - MIN_BASELINE_RUNS);
  return Math.min(window, Math.max(0, third, runs - baseline));
}

/**
 * Finds the change point, and moves it to a release that lies within its likely range: noise shifts the best fit by a
 * few runs.
 */
function locateOnset(runs: readonly Fingerprint[], features: readonly Feature[]): ChangePoint | null {
  const point = changePoint(runs, features.slice(0, FEATURES_FOR_ONSET));
  if (!point) return null;
  const [nearest] = versionChanges(runs.slice(0, point.index), runs.slice(point.index));
  const release = point.index + (nearest?.timing === 'at' ? nearest.runs_from_onset! : 0);
  return release >= point.earliest && release <= point.latest ? { ...point, index: release } : point;
}

/**
 * The latest `window` runs against the `baseline` runs before them; `runs` is in order. The onset may lie in either,
 * and the explanation divides the runs there.
 */
export function reportWindows(
  runs: readonly Fingerprint[],
  { window = REPORT_WINDOW.current, baseline = REPORT_WINDOW.baseline, segmentBy }: WindowOptions = {},
): Report {
  const recent = runs.slice(-(window + baseline));
  const boundary = recent.length - currentSize(recent.length, window, baseline);
  const summaries = [summarise(recent.slice(0, boundary)), summarise(recent.slice(boundary))] as const;
  const comparison = compare(...summaries);
  const { findings } = comparison;
  const point = locateOnset(recent, featuresOf(findings, ...summaries));
  const split = point?.index ?? boundary;
  const onset = point && onsetAt(recent, point);
  const explanation = explain({
    before: recent.slice(0, split),
    after: recent.slice(split),
    findings,
    onset,
    segmentBy,
  });
  if (comparison.status === 'unknown') explanation.summary = tooFewRuns(comparison);
  const onlyMixMoved = explanation.where?.mix_only === true && explanation.where.field === segmentBy;
  return { ...comparison, status: onlyMixMoved ? 'warn' : comparison.status, explanation };
}

/** The runs with value `b` of a version field against those with `a`. Summaries hold no onset, segment or run ids. */
export function reportVersions(field: string, a: string, b: string, summaryA: Summary, summaryB: Summary): Report {
  const comparison = compare(summaryA, summaryB);
  const { findings, status } = comparison;
  const change: VersionChange = {
    field,
    from: a,
    to: b,
    first_seen_at: null,
    timing: null,
    runs_from_onset: null,
    share: null,
  };
  const what = findings.length > 0 ? whatChanged(findings, [change]) : 'behaviour did not change beyond noise';
  const explanation: Explanation = {
    summary: status === 'unknown' ? tooFewRuns(comparison) : `Across ${describeVersionChange(change)}, ${what}.`,
    onset: null,
    changes: [change],
    where: null,
    how: { ...howChanged(summaryA, summaryB, findings), typical_before: [], typical_after: [] },
  };
  return { ...comparison, explanation };
}
