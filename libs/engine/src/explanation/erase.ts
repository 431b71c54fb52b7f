import {
  type Episode,
  ERASED,
  type Explanation,
  type Finding,
  type Notice,
  type Segment,
  type Verdict,
  type VersionChange,
  WITHHELD,
} from '@agentdrift/contracts';
import { isShortLabel } from './naming.js';
import { describeVersionChange } from './sentence.js';

/** A value of a version field or of a metadata key. */
export type Label = Pick<Segment, 'source' | 'field' | 'value'>;

/** Says which runs and labels have been erased and may no longer be shown. */
export interface Erased {
  hasRun(runId: string): boolean;
  hasLabel(label: Label): boolean;
  /** Shown in place of a label. Default: `[erased]`. */
  marker?: string;
}

/**
 * Treats every free-text metadata value as erased. Episodes stored before such values were withheld may still name
 * them.
 */
export const FREE_TEXT: Erased = {
  hasRun: () => false,
  hasLabel: ({ source, field, value }) => source === 'metadata' && value !== WITHHELD && !isShortLabel(field, value),
  marker: WITHHELD,
};

/**
 * Returns a copy of the value without what was erased. It must query every run and label in the value: `mentionsIn`
 * relies on that.
 */
export type Eraser<Value> = (value: Value, erased: Erased) => Value;

const runIdOf = (runId: string, erased: Erased): string => (erased.hasRun(runId) ? ERASED : runId);

const withRunId = <Value extends { run_id: string }>(value: Value, erased: Erased): Value => ({
  ...value,
  run_id: runIdOf(value.run_id, erased),
});

const versionLabel = ({ field, value }: Omit<Label, 'source'>): Label => ({ source: 'versions', field, value });

const keptVersion = (field: string, value: string, erased: Erased): string =>
  erased.hasLabel(versionLabel({ field, value })) ? (erased.marker ?? ERASED) : value;

function eraseFromChange(change: VersionChange, erased: Erased): VersionChange {
  const kept = (value: string): string => keptVersion(change.field, value, erased);
  return { ...change, from: change.from === null ? null : kept(change.from), to: kept(change.to) };
}

/** Rewrites a sentence that may repeat the explanation's segment and versions. */
function rewording({ where, changes, canary }: Explanation, erased: Erased): (sentence: string) => string {
  const phrases = changes.map((change) => [change, eraseFromChange(change, erased)].map(describeVersionChange));
  for (const label of [where, canary && versionLabel(canary)]) {
    if (label && erased.hasLabel(label))
      phrases.push([`${label.field} ${label.value}`, `${label.field} ${erased.marker ?? ERASED}`]);
  }
  return (sentence) => phrases.reduce((text, [was, is]) => text.replaceAll(was!, () => is!), sentence);
}

function eraseFromExplanation(explanation: Explanation, erased: Erased): Explanation {
  const { summary, onset, changes, canary, where, how } = explanation;
  const kept = (runIds: string[]): string[] => runIds.filter((runId) => !erased.hasRun(runId));
  return {
    ...explanation,
    summary: rewording(explanation, erased)(summary),
    onset: onset && withRunId(onset, erased),
    changes: changes.map((change) => eraseFromChange(change, erased)),
    ...(canary && { canary: { ...canary, value: keptVersion(canary.field, canary.value, erased) } }),
    where: where && (erased.hasLabel(where) ? null : where),
    how: { ...how, typical_before: kept(how.typical_before), typical_after: kept(how.typical_after) },
  };
}

const reworded = (finding: Finding, reword: (sentence: string) => string): Finding => ({
  ...finding,
  summary: reword(finding.summary),
});

export function eraseFromEpisode<Value extends Episode>(episode: Value, erased: Erased): Value {
  const { onset, opened_run_id, resolution, findings, changes, explanation } = episode;
  const reword = rewording(explanation, erased);
  return {
    ...episode,
    onset: withRunId(onset, erased),
    opened_run_id: runIdOf(opened_run_id, erased),
    resolution: resolution && withRunId(resolution, erased),
    findings: findings.map((finding) => reworded(finding, reword)),
    changes: changes.map((change) => eraseFromChange(change, erased)),
    explanation: eraseFromExplanation(explanation, erased),
  };
}

export const eraseFromVerdict: Eraser<Verdict> = (verdict, erased) => {
  const { episode, ended, findings } = verdict;
  return {
    ...verdict,
    findings: episode ? findings.map((finding) => reworded(finding, rewording(episode.explanation, erased))) : findings,
    episode: episode && eraseFromEpisode(episode, erased),
    ended: ended.map((one) => eraseFromEpisode(one, erased)),
  };
};

export const eraseFromNotice: Eraser<Notice> = (notice, erased) => {
  const { summary, worst_signal, findings, explanation } = notice;
  if (!explanation) return notice;
  const reword = rewording(explanation, erased);
  return {
    ...notice,
    summary: reword(summary),
    worst_signal: worst_signal && reworded(worst_signal, reword),
    findings: findings?.map((finding) => reworded(finding, reword)),
    explanation: eraseFromExplanation(explanation, erased),
  };
};

/** Every run and label that the eraser could remove from the values. */
export function mentionsIn<Value>(
  values: readonly Value[],
  erase: Eraser<Value>,
): { runIds: string[]; labels: Label[] } {
  const [runIds, labels] = [new Set<string>(), new Map<string, Label>()];
  const noting: Erased = {
    hasRun(runId) {
      runIds.add(runId);
      return false;
    },
    hasLabel({ source, field, value }) {
      labels.set(labelKey({ source, field, value }), { source, field, value });
      return false;
    },
  };
  for (const value of values) erase(value, noting);
  return { runIds: [...runIds], labels: [...labels.values()] };
}

export const labelKey = ({ source, field, value }: Label): string => JSON.stringify([source, field, value]);
