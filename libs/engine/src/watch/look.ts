import { byStart, DRIFT_STATUSES, type Finding, type Fingerprint, foldNames, MINUTE_MS } from '@agentdrift/contracts';
import type { WatchedEpisode } from '../episodes/describe.js';
import type { DimensionsJudgement } from '../thresholds/judge-dimensions.js';
import { spread } from './baselines.js';
import type { Detector, LookSettings } from './detector.js';
import { RECENT_RUNS, weighed } from './history.js';
import { LateScores, scoreOnly, sortScores } from './late-scores.js';
import { packPlain, unpackPlain } from './packing.js';
import { readRow, type Row } from './series.js';
import { LATENESS_RUNS, type Look, Watch, type WatchState } from './watch.js';

export const MAX_PINNED_RUNS = RECENT_RUNS;
/** How long arrivals that would take back a reported outcome wait for the rest of their batch. */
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
  state?.withheld ? unpackPlain(state.withheld.runs) : [];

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
    state: { ...unchanged.state, withheld: { since, runs: packPlain(waiting) } },
  };
}

function followedBy(first: Look, second: Look): Look {
  const replaced = new Set(second.episodes.map(({ ordinal }) => ordinal));
  const episodes = [...first.episodes.filter(({ ordinal }) => !replaced.has(ordinal)), ...second.episodes];
  return { ...second, episodes, too_late: first.too_late + second.too_late };
}

const signalsOf = (findings: readonly Finding[]): string => String(findings.map(({ signal }) => signal).sort());

/** Acts on the watch of late scores, if there is one. Its episode opens, holds open or ends the agent's own. */
function followScores(input: WatchInput, last: Look, act: (scores: LateScores) => void): Look {
  const { settings, now } = input;
  const scores = new LateScores(settings, last.state.lateScores);
  act(scores);
  const { state: lateScores, episode, reason } = scores.finish(now);
  const state = { ...last.state, lateScores };
  if (JSON.stringify(episode) === JSON.stringify(state.detector.scoreEpisode)) return { ...last, state };
  return followedBy(
    last,
    settle({ ...input, state }, [], (detector) => detector.setScoreEpisode(episode, reason, now)),
  );
}

/** One look at one agent and environment. */
export function look(input: LookInput): Look {
  const { thresholds, now } = input;
  const { state, arrivals, late } = sortScores(input.state, input.arrivals, input.revised ?? []);
  let result = lookAtRuns({ ...input, state, arrivals });
  if (late || LateScores.hasExpired(result.state.lateScores, now)) {
    result = followScores(input, result, (scores) => late && scores.add(late, now));
    result.missing = result.missing.filter((signal) => signal !== 'eval_score' || !late);
  }
  if (!thresholds || !result.baseline.pinned) return result;
  const isNews = signalsOf(thresholds.findings) !== signalsOf(result.state.detector.thresholdFindings);
  if (isNews || (thresholds.findings.length > 0 && result.status !== 'drift')) {
    const act = (detector: Detector): void => detector.setThresholdFindings(thresholds.findings, now);
    result = followedBy(result, settle({ ...input, state: result.state }, [], act));
  }
  const capped = thresholds.status === 'drift' ? 'warn' : thresholds.status;
  return { ...result, status: DRIFT_STATUSES.findLast((status) => status === result.status || status === capped)! };
}

/** What a person does to the agent's watch is done to that of its late scores too. */
function actOnBoth(input: WatchInput, act: (detector: Detector, isOfScores: boolean) => void): Look {
  const result = settle(input, [], (detector) => act(detector, false));
  return result.state.lateScores ? followScores(input, result, ({ detector }) => act(detector, true)) : result;
}

/** Makes the behaviour since the open episode's onset the normal one. Going back to the old one then opens nothing. */
export const acceptEpisode = (input: WatchInput): Look => actOnBoth(input, (detector) => detector.accept(input.now));

/** Ends the open episode and keeps its baseline, so that it opens again if the changed runs come back. */
export const closeEpisode = (input: WatchInput & { reason: 'monitoring_off' | 'no_data' }): Look =>
  actOnBoth(input, (detector) => detector.abandon(input.reason, input.now));

/** Their places are below those of all judged runs, and two apart, since runs between them were left out. */
const sampleRows = (runs: readonly Fingerprint[]): Row[] =>
  spread(weighed(runs.map(foldNames).sort(byStart)), MAX_PINNED_RUNS).map((row, at, all) =>
    readRow({ ...row, place: 2 * (at - all.length) }),
  );

/**
 * `runs` are those of the pinned range, and `since` those that came after it; either may be a sample. An open episode
 * is accepted unless it differs from the pinned runs too.
 */
export function pinBaseline(
  input: WatchInput & { runs: readonly Fingerprint[]; since?: readonly Fingerprint[] },
): Look {
  const { runs, since = [], now } = input;
  if (runs.length === 0) throw new RangeError('A baseline cannot be pinned on no runs');
  return actOnBoth(input, (detector, isOfScores) => {
    const read = (some: readonly Fingerprint[]): Row[] =>
      sampleRows(isOfScores ? some.filter(({ eval_score }) => eval_score !== null).map(scoreOnly) : some);
    const pinned = read(runs);
    if (pinned.length > 0) detector.pin(pinned, read(since), now);
    else detector.unpin(now);
  });
}

export const unpinBaseline = (input: WatchInput): Look => actOnBoth(input, (detector) => detector.unpin(input.now));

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
