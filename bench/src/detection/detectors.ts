import type { Fingerprint, Sensitivity } from '@agentdrift/contracts';
import { addRun, emptySummary, findChanges, HistoryReplay, judgeDimensions, summarise } from '@agentdrift/engine';

/** Run numbers, and whether a version change was named. A fixed rule knows only when it fired. */
export interface Alarm {
  opened: number;
  onset?: number;
  namesVersion?: boolean;
}

export type Detector = (runs: readonly Fingerprint[]) => Alarm[];

const RUNS_PER_LOOK = 10;
const QUIET_RUNS = 50;

export const watch =
  (sensitivity: Sensitivity): Detector =>
  (runs) => {
    const replay = new HistoryReplay({ sensitivity, segment_by: null });
    return [...replay.add(runs), ...replay.finish().episodes].map(({ opened_run_id, onset, changes }) => ({
      opened: Number(opened_run_id),
      onset: Number(onset.run_id),
      namesVersion: changes.some(({ field }) => field === 'agent_version'),
    }));
  };

/** Flagged looks count as one alarm until there have been 50 runs without any. */
function alarmsOf(flagged: readonly number[]): Alarm[] {
  return flagged.filter((run, at) => run - (flagged[at - 1] ?? -Infinity) > QUIET_RUNS).map((opened) => ({ opened }));
}

const isLook = (index: number): boolean => (index + 1) % RUNS_PER_LOOK === 0;

/** The latest 50 runs against the 200 before them, by the comparison that reports use. */
export const rollingWindows: Detector = (runs) => {
  const [baseline, current] = [emptySummary(), emptySummary()];
  const flagged: number[] = [];
  runs.forEach((run, index) => {
    addRun(current, run);
    if (index >= 50) addRun(current, runs[index - 50]!, -1);
    if (index >= 50) addRun(baseline, runs[index - 50]!);
    if (index >= 250) addRun(baseline, runs[index - 250]!, -1);
    if (index >= 249 && isLook(index) && findChanges(baseline, current).length > 0) flagged.push(index);
  });
  return alarmsOf(flagged);
};

/** The means of the latest 90 runs, an hour at the usual pace, against those of the first 500: drift at a 50% move. */
export const pinnedMeans: Detector = (runs) => {
  const [pinned, current] = [summarise(runs.slice(0, 500)), emptySummary()];
  const thresholds = { warn_threshold: 0.25, drift_threshold: 0.5, noise_guard: false };
  const flagged: number[] = [];
  runs.forEach((run, index) => {
    addRun(current, run);
    if (index >= 90) addRun(current, runs[index - 90]!, -1);
    if (index >= 499 && isLook(index) && judgeDimensions(pinned, current, thresholds).status === 'drift')
      flagged.push(index);
  });
  return alarmsOf(flagged);
};
