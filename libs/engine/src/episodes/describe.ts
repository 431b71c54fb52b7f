import type { Canary, Episode, Finding } from '@agentdrift/contracts';
import { worstFirst } from '../comparison/score.js';
import { changeOf, describeMove } from '../comparison/wording.js';
import { explain } from '../explanation/explain.js';
import { signalNamed } from '../signals.js';
import { momentsOf, summarise, type Summary } from '../summary/summary.js';
import { SUPPORTING_EVIDENCE } from '../watch/budget.js';
import type { ChangeTest, Result } from '../watch/change-test.js';
import { describeTail, findingsOf } from '../watch/findings.js';
import { runsOf } from '../watch/onset.js';
import { seriesNamed } from '../watch/series.js';
import { type Contrast, rowsOf, sliceOf } from '../watch/track.js';
import { contrastOf, type Drift, type EpisodeRecord } from './drift.js';

/** An episode with the summaries of the runs that its findings are about: its baseline's, and those since its onset. */
export interface WatchedEpisode extends Episode {
  baseline: Summary;
  current: Summary;
}

/** More runs give better numbers than those at the opening, and show the signals that moved less. */
function changesIn({ marks }: Drift, contrast: Contrast, test: ChangeTest): Result[] {
  // The marks are why it opened, whatever rhythm has been learnt since.
  const plain = test.withoutRhythm.confirming;
  const marked = marks.map(({ key }) => plain.run(seriesNamed(key), contrast, SUPPORTING_EVIDENCE));
  const others = test
    .changes(contrast, SUPPORTING_EVIDENCE)
    .filter(({ series }) => !marks.some(({ key }) => key === series.key));
  const changes = [...marked.filter(({ heldBy }) => !heldBy), ...others].sort((a, b) => b.evidence - a.evidence);
  // An episode that is fading is still about the series that opened it.
  return changes.length > 0 ? changes : marked.slice(0, 1).filter(({ move }) => move * marks[0]!.move > 0);
}

/** A threshold is passed by the trailing hour, but the episode's sentence and tables are about all its runs. */
function restated(finding: Finding, baseline: Summary, current: Summary): Finding {
  const signal = signalNamed(finding.signal)!;
  const [a, b] = [momentsOf(baseline, signal), momentsOf(current, signal)];
  if (!a || !b) return finding;
  if ((b.mean - a.mean) * (finding.current! - finding.baseline!) <= 0)
    return { ...finding, summary: `${finding.summary} in the hour when it passed its threshold` };
  const change = changeOf(signal, a.mean, b.mean);
  return {
    ...finding,
    baseline: a.mean,
    current: b.mean,
    change,
    summary: describeMove(signal.label, signal.unit, a.mean, b.mean, change),
    evidence: { ...finding.evidence, baseline_runs: a.n, current_runs: b.n },
  };
}

/** Fewer steps or another tool beside a gain may be the agent skipping its work, so every finding must be a gain. */
const isImprovement = (findings: readonly Finding[]): boolean =>
  findings.every(({ direction }) => direction === 'better');

export function describeEpisode(record: EpisodeRecord, test: ChangeTest): WatchedEpisode {
  const { drift, resolution, thresholdFindings, scoreEpisode } = record;
  const { opened, onset, changes } = drift;
  const course = {
    ordinal: opened.ordinal,
    opened_run_id: opened.run_id,
    opened_at: opened.at,
    resolution,
    supersedes: opened.supersedes,
  };
  if (scoreEpisode && drift.marks.length + thresholdFindings.length === 0) return { ...scoreEpisode, ...course };

  const whole = contrastOf(sliceOf(record.baseline), record.since, null);
  const ofCanary =
    drift.canary && thresholdFindings.length === 0 ? contrastOf(whole.baseline, record.since, drift.canary) : null;
  const contrast = ofCanary && ofCanary.current.to > 0 ? ofCanary : whole;
  const canary: Canary | null =
    contrast === ofCanary ? { ...drift.canary!, share: contrast.current.to / whole.current.to } : null;
  const [before, after] = [runsOf(record.baseline), runsOf(rowsOf(contrast.current))];
  const [baseline, current] = [summarise(before), summarise(after)];
  const results = changesIn(drift, contrast, test);
  const held = [
    ...thresholdFindings.map((finding) => restated(finding, baseline, current)),
    ...(scoreEpisode?.findings ?? []),
  ];
  const found = findingsOf(results, contrast, test).filter(
    ({ signal }) => !held.some((other) => other.signal === signal),
  );
  const findings = held.length + found.length > 0 ? worstFirst([...held, ...found]) : drift.findings;
  const explanation = explain({ before, after, findings, onset, changes, canary, segmentBy: test.context.segmentBy });
  const [lead] = results;
  if (lead?.series.kind === 'tail')
    explanation.how.summary = `${describeTail(lead.series, contrast)}. ${explanation.how.summary ?? ''}`.trim();
  return {
    ...course,
    onset,
    severity: findings[0]!.severity,
    improvement_only: isImprovement(findings),
    findings,
    changes,
    explanation,
    baseline,
    current,
  };
}
