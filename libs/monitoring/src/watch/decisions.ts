import { type Judgement, type StoredEpisode, UNJUDGED } from '@agentdrift/contracts';
import {
  closeEpisode,
  type DimensionsJudgement,
  look,
  type Look,
  scoreFindings,
  type WatchInput,
} from '@agentdrift/engine';
import type { AgentEnvironment, Arrivals } from '@agentdrift/runs';

/** An environment's watch as loaded: everything that a decision may depend on. */
export interface Watch extends WatchInput {
  environment: AgentEnvironment;
  open: StoredEpisode | undefined;
  /** The trailing hour against the pin, if there is one. */
  thresholds: DimensionsJudgement | undefined;
}

/** What to save of one step of a watch. */
export interface Decision {
  /** The engine's result: the watch's next state, and the episodes that changed. */
  look: Look;
  /** The status and findings to show for the environment. */
  judgement: Judgement;
  /** The start of the first live run that the step took in. An episode that ended before it is history, and no news. */
  liveFrom?: number;
}

type Silence = Pick<Judgement, 'silent_since' | 'idle'>;

/**
 * Shows the engine's result, unless the environment is silent. Only a newer run ends a silence, not a pin or older
 * history, but a silence never hides an open episode.
 */
export function decide(
  { environment }: Watch,
  result: Look,
  { silent_since, idle }: Silence = environment.judgement ?? UNJUDGED,
): Decision {
  const { status, findings, closest, missing, baseline } = result;
  const collected = { runs: baseline.runs, needed: baseline.needed };
  const { score } = scoreFindings(findings);
  const judgement: Judgement = { status, score, findings, closest, missing, collected, silent_since: null };
  if (status === 'drift' || silent_since !== environment.last_run_at?.toISOString()) return { look: result, judgement };
  const silence = { status: UNJUDGED.status, score: 0, findings: [], silent_since, idle };
  return { look: result, judgement: { ...judgement, ...silence } };
}

const closeForNoData = (watch: Watch): Look => closeEpisode({ ...watch, reason: 'no_data' });

/** With nothing in the trailing hour, the thresholds' findings are gone, but not because anything recovered. */
const lostItsData = ({ open, thresholds }: Watch): boolean =>
  thresholds?.status === 'unknown' && open !== undefined && open.findings.every(({ rule }) => rule === 'threshold');

export function judgeArrivals(watch: Watch, arrivals: Pick<Arrivals, 'new' | 'revised'>, liveFrom: number): Decision {
  const { judgement } = watch.environment;
  const isSilent = Boolean(judgement?.silent_since) && !judgement?.idle;
  if (arrivals.new.length === 0 && (isSilent || lostItsData(watch))) return decide(watch, closeForNoData(watch));
  return { ...decide(watch, look({ ...watch, arrivals: arrivals.new, revised: arrivals.revised })), liveFrom };
}

/** For an environment whose runs have stopped unexpectedly. Its open episode ends, and the silence alerts. */
export const markSilent = (watch: Watch, since: string): Decision =>
  decide(watch, closeForNoData(watch), { silent_since: since });

/** For a long pause that is no surprise. Only the status changes: the watch goes on with the next run. */
export const markIdle = (watch: Watch, since: string): Decision =>
  decide(watch, look({ ...watch, arrivals: [] }), { silent_since: since, idle: true });

/** For an environment from which no more runs are expected. Its open episode ends, and the silence does not alert. */
export const markRetired = (watch: Watch, since: string): Decision =>
  decide(watch, closeForNoData(watch), { silent_since: since, idle: true });

export function stopWatching(watch: Watch): Decision {
  const closed = decide(watch, closeEpisode({ ...watch, reason: 'monitoring_off' }), UNJUDGED);
  return { ...closed, judgement: { ...closed.judgement, ...UNJUDGED } };
}
