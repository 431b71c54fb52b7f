import type { Fingerprint } from '@agentdrift/contracts';
import { rescored } from './packing.js';
import type { WatchState } from './watch.js';

/** Gives scores that came after their runs to the runs that the watch still holds, so that its next windows see them. */
export function withLateScores(
  state: WatchState | null,
  arrivals: readonly Fingerprint[],
  revised: readonly Fingerprint[],
  now: number,
): { state: WatchState | null; arrivals: readonly Fingerprint[] } {
  const scores = new Map(
    revised.flatMap(({ run_id, eval_score }) => (eval_score === null ? [] : [[run_id, eval_score]])),
  );
  if (scores.size === 0) return { state, arrivals };
  const scored = arrivals.map((run) =>
    scores.has(run.run_id) ? { ...run, eval_score: scores.get(run.run_id)! } : run,
  );
  if (!state) return { state, arrivals: scored };
  const { history, baselines } = state.detector;
  const detector = {
    ...state.detector,
    history: { ...history, recent: rescored(history.recent, scores) },
    baselines: { ...baselines, frozen: baselines.frozen && rescored(baselines.frozen, scores) },
  };
  return { state: { ...state, detector, tail: rescored(state.tail, scores), lateScoreAt: now }, arrivals: scored };
}
