import { byStart, DRIFT_STATUSES, type Finding, type Fingerprint, MINUTE_MS } from '@agentdrift/contracts';
import type { WatchedEpisode } from '../episodes/describe.js';
import type { DimensionsJudgement } from '../thresholds/judge-dimensions.js';
import { readRow } from './channels.js';
import type { Detector } from './detector.js';
import { withLateScores } from './late-scores.js';
import { LATENESS_RUNS, type Look, type LookSettings, packTail, unpackTail, Watch, type WatchState } from './watch.js';

export const MOST_PINNED_RUNS = 1000;
const WITHHOLD_MS = MINUTE_MS;

export interface WatchInput {
  /** Null for an agent and environment that has had no look yet. */
  state: WatchState | null;
  settings: LookSettings;
  /** Unix milliseconds. */
  now: number;
}

export interface LookInput extends WatchInput {
  /** The newly counted runs, in any order and never twice. */
  arrivals: readonly Fingerprint[];
  /** New revisions of runs that were counted before. The watch takes their evaluation scores. */
  revised?: readonly Fingerprint[];
  /** The trailing hour against the pinned baseline. When it is left out, the last one given stands. */
  thresholds?: Pick<DimensionsJudgement, 'status' | 'findings'>;
}

const withheldRuns = (state: WatchState | null): Fingerprint[] =>
  state?.withheld ? unpackTail(state.withheld.runs) : [];

/** Makes all that was reported final, acts on the detector, and then takes the runs that are waiting. */
function settle(
  { state, settings, now }: WatchInput,
  arrivals: readonly Fingerprint[],
  act?: (detector: Detector) => void,
): Look {
  const watch = new Watch(settings, state);
  watch.settle();
  act?.(watch.detector);
  watch.add([...withheldRuns(state), ...arrivals]);
  return watch.finish(now)!;
}

function lookAtRuns(input: LookInput): Look {
  const { state, settings, now, arrivals } = input;
  const waiting = [...withheldRuns(state), ...arrivals];
  const watch = new Watch(settings, state);
  watch.add(waiting);
  const inOrder = watch.finish(now);
  if (inOrder) return inOrder;
  const since = state!.withheld?.since ?? now;
  const unchanged =
    now - since < WITHHOLD_MS && waiting.length <= LATENESS_RUNS && new Watch(settings, state).finish(now);
  if (!unchanged) return settle(input, arrivals);
  return {
    ...unchanged,
    look_again_at: since + WITHHOLD_MS,
    state: { ...unchanged.state, withheld: { since, runs: packTail(waiting) } },
  };
}

function followedBy(first: Look, second: Look): Look {
  const replaced = new Set(second.episodes.map(({ ordinal }) => ordinal));
  const episodes = [...first.episodes.filter(({ ordinal }) => !replaced.has(ordinal)), ...second.episodes];
  return { ...second, episodes, too_late: first.too_late + second.too_late };
}

const signalsOf = (findings: readonly Finding[]): string => String(findings.map(({ signal }) => signal).sort());

/** One look at one agent and environment. */
export function look(input: LookInput): Look {
  const { thresholds, now } = input;
  let result = lookAtRuns({ ...input, ...withLateScores(input.state, input.arrivals, input.revised ?? [], now) });
  if (!thresholds || !result.baseline.pinned) return result;
  const isNews = signalsOf(thresholds.findings) !== signalsOf(result.state.detector.thresholdFindings);
  if (isNews || (thresholds.findings.length > 0 && result.status !== 'drift')) {
    const act = (detector: Detector): void => detector.setThresholdFindings(thresholds.findings, now);
    result = followedBy(result, settle({ ...input, state: result.state }, [], act));
  }
  const capped = thresholds.status === 'drift' ? 'warn' : thresholds.status;
  return { ...result, status: DRIFT_STATUSES.findLast((status) => status === result.status || status === capped)! };
}

/** Makes the behaviour since the open episode's onset the normal one. Going back to the old one then opens nothing. */
export const acceptEpisode = (input: WatchInput): Look => settle(input, [], (detector) => detector.accept(input.now));

/** Ends the open episode and keeps its baseline, so that it opens again if the changed runs come back. */
export const closeEpisode = (input: WatchInput & { reason: 'monitoring_off' | 'no_data' }): Look =>
  settle(input, [], (detector) => detector.abandon(input.reason, input.now));

/** The runs are a sample of the pinned range. An open episode is accepted unless it differs from them too. */
export function pinBaseline(input: WatchInput & { runs: readonly Fingerprint[] }): Look {
  if (input.runs.length === 0) throw new RangeError('A baseline cannot be pinned on no runs');
  const every = Math.ceil(input.runs.length / MOST_PINNED_RUNS);
  const sample = input.runs.toSorted(byStart).filter((_, at) => at % every === 0);
  const rows = sample.map((run) => readRow(run, -1));
  return settle(input, [], (detector) => detector.pin(rows, input.now));
}

export const unpinBaseline = (input: WatchInput): Look => settle(input, [], (detector) => detector.unpin(input.now));

/** Judges history from its start, a page at a time, and ends in the state that looks at the same runs would have left. */
export class HistoryReplay {
  private readonly watch: Watch;

  constructor(settings: LookSettings) {
    this.watch = new Watch(settings);
  }

  /** Takes the next runs in start order, and gives the episodes that are over for good. */
  add(page: readonly Fingerprint[]): WatchedEpisode[] {
    this.watch.add(page);
    return this.watch.takeEnded();
  }

  /** The last look, with the episodes that `add` has not given. Give the time if runs are still coming in. */
  finish(now?: number): Look {
    return this.watch.finish(now)!;
  }
}
