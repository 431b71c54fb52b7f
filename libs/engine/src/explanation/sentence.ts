import type { Canary, Finding, Onset, Segment, VersionChange } from '@agentdrift/contracts';
import { formatTime, formatValue, listed, midSentence, WEAKER_EVIDENCE } from '../comparison/wording.js';

const FINDINGS_IN_SENTENCE = 2;
const CHANGES_IN_SENTENCE = 3;

export const describeVersionChange = ({ field, from, to }: VersionChange): string =>
  `${field} ${from ?? '(not set)'} → ${to}`;

/**
 * Describes the worst findings, one per category. Simple signals come first, as they read better than transitions or a
 * divergence.
 */
export function whatChanged(all: readonly Finding[], changes: readonly VersionChange[]): string {
  // The sentence names a change of model as a version, and need not say it twice.
  const behaviour = all.filter(({ signal }) => signal !== 'model');
  const findings = behaviour.length > 0 && changes.some(({ field }) => field === 'model') ? behaviour : all;
  const mentionOrder = ({ signal, subject, severity }: Finding): number =>
    (severity === 'low' ? 4 : 0) +
    (signal.endsWith('_mix') ? 3 : signal === 'transition' ? 2 : Number(subject !== null));
  const leading = findings
    .toSorted((a, b) => mentionOrder(a) - mentionOrder(b))
    .filter(({ category }, at, sorted) => sorted.findIndex((other) => other.category === category) === at)
    .slice(0, FINDINGS_IN_SENTENCE);
  const clauses = leading.map(({ summary }) => midSentence(summary));
  if (!clauses.every((clause) => clause.endsWith(WEAKER_EVIDENCE))) return listed(clauses);
  return listed(clauses.map((clause) => clause.slice(0, -WEAKER_EVIDENCE.length))) + WEAKER_EVIDENCE;
}

function withTiming(change: VersionChange): string {
  const { timing, runs_from_onset: offset } = change;
  const lag =
    offset === null || timing === 'at' ? '' : ` (${Math.abs(offset)} runs ${offset < 0 ? 'earlier' : 'later'})`;
  return describeVersionChange(change) + lag;
}

function coincidence(changes: readonly VersionChange[], where: Segment | null): string {
  const named = (some: readonly VersionChange[]): string => listed(some.slice(0, CHANGES_IN_SENTENCE).map(withTiming));
  const preceding = changes.filter(({ timing }) => timing !== 'after');
  if (preceding.length > 0) return `, coinciding with ${named(preceding)}`;
  if (where?.mix_only) return `, as more of the traffic came from ${where.field} ${where.value}`;
  const none = changes.length > 0 ? `it began before ${named(changes)}` : 'no version changed';
  return `; ${none}, so look at the provider, tools, retrieval data or inputs`;
}

export function driftSentence(
  findings: readonly Finding[],
  onset: Onset | null,
  changes: readonly VersionChange[],
  where: Segment | null,
  canary?: Canary | null,
): string {
  if (findings.length === 0) {
    const across =
      changes.length > 0 ? ` with ${listed(changes.slice(0, CHANGES_IN_SENTENCE).map(describeVersionChange))}` : '';
    return `Behaviour has not changed beyond noise${across}.`;
  }
  const since = onset ? `Since ${formatTime(onset.at)}` : 'In the latest runs';
  if (findings.every(({ carried_by }) => carried_by)) return `${since}, ${midSentence(findings[0]!.summary)}.`;
  const scope = canary
    ? `, in the ${formatValue(canary.share, 'share')} of runs on ${canary.field} ${canary.value}`
    : '';
  return `${since}${scope}, ${whatChanged(findings, changes)}${coincidence(changes, where)}.`;
}
