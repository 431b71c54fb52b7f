import type { Fingerprint, Sensitivity } from '@agentdrift/contracts';
import {
  addSummary,
  emptySummary,
  findChanges,
  HistoryReplay,
  judgeDimensions,
  type Summary,
  summariseWithoutPatterns,
} from '@agentdrift/engine';

/** Run numbers, whether a version change was named, and the worst finding. A fixed rule knows only when it fired. */
export interface Alarm {
  opened: number;
  onset?: number;
  namesVersion?: boolean;
  sentence?: string;
}

/** It may leave out alarms before the run `countedFrom`. */
export type Detector = (runs: readonly Fingerprint[], countedFrom: number) => Alarm[];

const RUNS_PER_LOOK = 10;
const QUIET_RUNS = 50;

export const watch =
  (sensitivity: Sensitivity): Detector =>
  (runs) => {
    const replay = new HistoryReplay({ sensitivity, segment_by: null });
    return [...replay.add(runs), ...replay.finish().episodes].map(({ opened_run_id, onset, changes, findings }) => ({
      opened: Number(opened_run_id),
      onset: Number(onset.run_id),
      namesVersion: changes.some(({ field }) => field === 'agent_version'),
      sentence: findings[0]!.summary,
    }));
  };

/** Flagged looks count as one alarm until there have been 50 runs without any. */
function alarmsOf(flagged: readonly number[]): Alarm[] {
  return flagged.filter((run, at) => run - (flagged[at - 1] ?? -Infinity) > QUIET_RUNS).map((opened) => ({ opened }));
}

const blocksByRuns = new WeakMap<readonly Fingerprint[], Summary[]>();

/**
 * The totals of the runs between each look and the next, which both rules slide their windows by. They leave out the
 * groups, which say how much runs resemble each other, and are most of the cost of adding summaries.
 */
function blocksOf(runs: readonly Fingerprint[]): Summary[] {
  const blocks =
    blocksByRuns.get(runs) ??
    Array.from({ length: Math.floor(runs.length / RUNS_PER_LOOK) }, (_, look) => ({
      ...summariseWithoutPatterns(runs.slice(look * RUNS_PER_LOOK, (look + 1) * RUNS_PER_LOOK)),
      groups: undefined,
    }));
  blocksByRuns.set(runs, blocks);
  return blocks;
}

/** Moves a window of `length` runs on by one block, so that it ends just before the run with the number `end`. */
function slide(window: Summary, blocks: readonly Summary[], end: number, length: number): void {
  const [entering, leaving] = [end, end - length].map((run) => blocks[run / RUNS_PER_LOOK - 1]);
  if (entering) addSummary(window, entering);
  if (leaving) addSummary(window, leaving, -1);
}

/** The latest 50 runs against the 200 before them, by the comparison that reports use. */
export const rollingWindows: Detector = (runs, countedFrom) => {
  const [blocks, baseline, current] = [blocksOf(runs), emptySummary(), emptySummary()];
  const inGroups = (from: number, to: number): Summary => summariseWithoutPatterns(runs.slice(from, to));
  const flagged: number[] = [];
  for (let end = RUNS_PER_LOOK; end <= runs.length; end += RUNS_PER_LOOK) {
    slide(current, blocks, end, 50);
    slide(baseline, blocks, end - 50, 200);
    if (end < 250 || end <= countedFrom - QUIET_RUNS) continue;
    // Groups only ever make the comparison stricter, so they are counted just where it finds something without them.
    if (findChanges(baseline, current).length === 0) continue;
    if (findChanges(inGroups(end - 250, end - 50), inGroups(end - 50, end)).length > 0) flagged.push(end - 1);
  }
  return alarmsOf(flagged);
};

/** The means of the latest 90 runs, an hour at the usual pace, against those of the first 500: drift at a 50% move. */
export const pinnedMeans: Detector = (runs) => {
  const [blocks, pinned, current] = [blocksOf(runs), summariseWithoutPatterns(runs.slice(0, 500)), emptySummary()];
  const thresholds = { warn_threshold: 0.25, drift_threshold: 0.5, noise_guard: false };
  const flagged: number[] = [];
  for (let end = RUNS_PER_LOOK; end <= runs.length; end += RUNS_PER_LOOK) {
    slide(current, blocks, end, 90);
    if (end >= 500 && judgeDimensions(pinned, current, thresholds).status === 'drift') flagged.push(end - 1);
  }
  return alarmsOf(flagged);
};
