import type { Episode, Finding } from '@agentdrift/contracts';
import { worstFirst } from '../comparison/score.js';
import { explain } from '../explanation/explain.js';
import { summarise, type Summary } from '../summary/summary.js';
import { channelNamed } from '../watch/channels.js';
import { findingsOf } from '../watch/findings.js';
import { Judge } from '../watch/judge.js';
import { LINGERING_EVIDENCE } from '../watch/recovery.js';
import { Rhythm } from '../watch/rhythm.js';
import { Track } from '../watch/track.js';
import { contrastOf, type EpisodeRecord } from './drift.js';

/** An episode with the summaries of its frozen baseline and of the latest runs since its onset. */
export interface WatchedEpisode extends Episode {
  baseline: Summary;
  current: Summary;
}

/** More runs give better numbers than those at the opening, and show the signals that moved less. */
function watchFindings({ drift, baseline, since }: EpisodeRecord, judge: Judge): Finding[] {
  const { canary, marks } = drift;
  const contrast = contrastOf(new Track(baseline).slice(), since, canary);
  // The marks are why it opened, whatever rhythm has been learnt since.
  const plain = new Judge({ ...judge.standards, rhythm: new Rhythm() }).lenient;
  const shifts = [
    ...marks.flatMap(({ key }) => plain.shift(channelNamed(key), contrast, LINGERING_EVIDENCE) ?? []),
    ...judge
      .shifts(contrast, LINGERING_EVIDENCE)
      .filter(({ channel }) => !marks.some(({ key }) => key === channel.key)),
  ].sort((a, b) => b.evidence - a.evidence);
  return shifts.length > 0 ? findingsOf(shifts, contrast) : drift.findings;
}

/** Fewer steps or another tool beside a gain may be the agent skipping its work, so every finding must be a gain. */
const isImprovement = (findings: readonly Finding[]): boolean =>
  findings.every(({ direction }) => direction === 'better');

export function describeEpisode(record: EpisodeRecord, judge: Judge): WatchedEpisode {
  const { drift, resolution, thresholdFindings } = record;
  const { opened, onset, changes } = drift;
  const raised = new Set(thresholdFindings.map(({ signal }) => signal));
  const findings = worstFirst([
    ...thresholdFindings,
    ...watchFindings(record, judge).filter(({ signal }) => !raised.has(signal)),
  ]);
  const [before, after] = [record.baseline.map(({ run }) => run), record.since.map(({ run }) => run)];
  return {
    ordinal: opened.ordinal,
    onset,
    opened_run_id: opened.run_id,
    opened_at: opened.at,
    resolution,
    supersedes: opened.supersedes,
    severity: findings[0]!.severity,
    improvement_only: isImprovement(findings),
    findings,
    changes,
    explanation: explain({ before, after, findings, onset, changes, segmentBy: judge.standards.segmentBy }),
    baseline: summarise(before),
    current: summarise(after),
  };
}
