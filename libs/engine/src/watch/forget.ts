import { ERASED, type Fingerprint } from '@agentdrift/contracts';
import type { Drift } from '../episodes/drift.js';
import { eraseFromEpisode } from '../explanation/erase.js';
import type { DetectorState } from './detector.js';
import { type PackedRuns, packRuns, unpackRuns } from './packing.js';
import type { WatchState } from './watch.js';

/** A run that a watch holds, or only names. */
export type Mention = Pick<Fingerprint, 'run_id'> & Partial<Fingerprint>;

/** The runs still count as one conversation's or user's, so that they gain no weight by losing their ids. */
const anonymous = (run: Fingerprint): Fingerprint => ({
  ...run,
  run_id: ERASED,
  conversation_id: run.conversation_id && ERASED,
  user_id: run.user_id && ERASED,
  metadata: {},
});

/**
 * A copy of a watch's state without the ids and metadata of some runs. Their numbers stay in the watch's sample, so that
 * forgetting opens and ends no episode.
 */
export function forgetRuns(state: WatchState, isForgotten: (run: Mention) => boolean): WatchState {
  const inRuns = (pages: PackedRuns): PackedRuns =>
    packRuns(unpackRuns(pages).map((row) => (isForgotten(row.run) ? { ...row, run: anonymous(row.run) } : row)));
  const inMention = <T extends Mention>(mention: T): T =>
    isForgotten(mention) ? { ...mention, run_id: ERASED } : mention;
  const inDrift = (drift: Drift | null): Drift | null =>
    drift && { ...drift, onset: inMention(drift.onset), opened: drift.opened && inMention(drift.opened) };

  function inDetector(detector: DetectorState): DetectorState {
    const { history, baselines, drift, scoreEpisode } = detector;
    return {
      ...detector,
      history: { ...history, recent: inRuns(history.recent), frozen: history.frozen && inRuns(history.frozen) },
      baselines: {
        ...baselines,
        pin: baselines.pin && inRuns(baselines.pin),
        earlier: baselines.earlier.map((earlier) => ({ ...earlier, runs: inRuns(earlier.runs) })),
      },
      drift: inDrift(drift),
      scoreEpisode:
        scoreEpisode &&
        eraseFromEpisode(scoreEpisode, {
          hasRun: (run_id) => isForgotten({ run_id }),
          // Whether other runs share a segment is not known here, and the next late score describes it again.
          hasLabel: ({ source }) => source === 'metadata',
        }),
    };
  }

  const { detector, lastCommitted, tail, withheld, outcome, lateScores } = state;
  return {
    ...state,
    detector: inDetector(detector),
    lastCommitted: lastCommitted && inMention(lastCommitted),
    tail: inRuns(tail),
    withheld: withheld && { ...withheld, runs: inRuns(withheld.runs) },
    outcome: { ...outcome, open: inDrift(outcome.open) },
    lateScores: lateScores && { ...lateScores, detector: inDetector(lateScores.detector) },
  };
}

/** Every run that {@link forgetRuns} could forget. */
export function mentionedRuns(state: WatchState): string[] {
  const runIds = new Set<string>();
  forgetRuns(state, ({ run_id }) => !runIds.add(run_id));
  return [...runIds];
}
