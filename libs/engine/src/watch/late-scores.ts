import { byStart, DAY_MS, type Fingerprint, type ResolutionReason } from '@agentdrift/contracts';
import { describeEpisode, type WatchedEpisode } from '../episodes/describe.js';
import { Detector, type DetectorState, type LookSettings } from './detector.js';
import { type PackedRuns, packPlain, UNRECORDED, unpackPlain } from './packing.js';
import { Sampler, type SamplerState } from './sampler.js';
import type { WatchState } from './watch.js';

// A score may come days after its run, when the watch has long forgotten the run. Such scores are a stream of their own,
// in the order in which they come, and a second detector watches it.

/** As long as a score may wait. After so long with no late score, scoring has stopped. */
const KEPT_MS = 7 * DAY_MS;

export interface LateScoresState {
  detector: DetectorState;
  sampler: SamplerState;
  /** When a score last came, in Unix milliseconds. */
  scoredAt: number;
}

export function scoreOnly(run: Fingerprint): Fingerprint {
  const { run_id, agent, environment, conversation_id, user_id, started_at, eval_score, versions, metadata } = run;
  const kept = { run_id, agent, environment, conversation_id, user_id, started_at, eval_score, versions, metadata };
  return { ...UNRECORDED, tools: [], models: [], trajectory: [], ...kept };
}

/**
 * Gives new scores to the runs whose judging is not final yet. The other revisions that bring a score are `late`, which
 * is null when no run got a new score.
 */
export function sortScores(
  state: WatchState | null,
  arrivals: readonly Fingerprint[],
  revised: readonly Fingerprint[],
): { state: WatchState | null; arrivals: readonly Fingerprint[]; late: Fingerprint[] | null } {
  const scored = new Map(revised.filter(({ eval_score }) => eval_score !== null).map((run) => [run.run_id, run]));
  if (scored.size === 0) return { state, arrivals, late: null };
  let isRescored = false;
  function rescore(run: Fingerprint): Fingerprint {
    const revision = scored.get(run.run_id);
    scored.delete(run.run_id);
    if (!revision || revision.eval_score === run.eval_score) return run;
    isRescored = true;
    return { ...run, eval_score: revision.eval_score };
  }
  const rescored = (pages: PackedRuns): PackedRuns => packPlain(unpackPlain(pages).map(rescore));
  const sorted = {
    arrivals: arrivals.map(rescore),
    state: state && {
      ...state,
      tail: rescored(state.tail),
      withheld: state.withheld && { ...state.withheld, runs: rescored(state.withheld.runs) },
    },
  };
  // A late span revises a run too, and leaves its score as it was judged.
  for (const detector of scored.size > 0 ? [state?.detector, state?.lateScores?.detector] : []) {
    for (const { run_id, eval_score } of unpackPlain(detector?.history.recent ?? []))
      if (scored.get(run_id)?.eval_score === eval_score) scored.delete(run_id);
  }
  return { ...sorted, late: isRescored || scored.size > 0 ? [...scored.values()].sort(byStart) : null };
}

export class LateScores {
  readonly detector: Detector;
  private readonly sampler: Sampler;
  private scoredAt: number;

  constructor(settings: LookSettings, state: LateScoresState | null) {
    this.detector = new Detector(settings, state?.detector);
    this.sampler = new Sampler(state?.sampler);
    this.scoredAt = state?.scoredAt ?? 0;
  }

  static hasExpired(state: Pick<LateScoresState, 'scoredAt'> | null, now: number): boolean {
    return state !== null && now - state.scoredAt > KEPT_MS;
  }

  add(runs: readonly Fingerprint[], now: number): void {
    for (const run of runs) if (this.sampler.admits(run)) this.detector.add(scoreOnly(run));
    this.scoredAt = now;
  }

  /** `reason` is why there is no episode, if there was one before. */
  finish(now: number): { state: LateScoresState | null; episode: WatchedEpisode | null; reason: ResolutionReason } {
    const { detector, scoredAt } = this;
    if (LateScores.hasExpired({ scoredAt }, now)) return { state: null, episode: null, reason: 'no_data' };
    const { openEpisode, ended } = detector;
    return {
      state: { detector: detector.save(), sampler: this.sampler.save(), scoredAt },
      episode: openEpisode && describeEpisode(openEpisode, detector.test),
      reason: ended.at(-1)?.resolution!.reason ?? 'recovered',
    };
  }
}
