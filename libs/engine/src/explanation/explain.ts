import type { Canary, Explanation, Finding, Fingerprint, Onset, VersionChange } from '@agentdrift/contracts';
import { summariseWithoutPatterns } from '../summary/summary.js';
import { featuresOf } from './features.js';
import { howChanged, typicalRuns } from './how.js';
import { driftSentence } from './sentence.js';
import { versionChanges } from './version-changes.js';
import { whereChanged } from './where.js';

export interface ExplainInput {
  /** The runs before the onset and those from it on, or a sample of each, in order. */
  before: readonly Fingerprint[];
  after: readonly Fingerprint[];
  /** Worst first. */
  findings: readonly Finding[];
  onset: Onset | null;
  changes?: VersionChange[];
  /** Set when `after` holds only the runs of one version. */
  canary?: Canary | null;
  /** A metadata or version field, which is tried before the others. */
  segmentBy?: string | null;
}

export function explain({
  before,
  after,
  findings,
  onset,
  canary,
  segmentBy,
  changes = versionChanges(before, after),
}: ExplainInput): Explanation {
  const summaries = [summariseWithoutPatterns(before), summariseWithoutPatterns(after)] as const;
  const features = featuresOf(findings, ...summaries);
  const where = canary ? null : whereChanged(before, after, features, segmentBy);
  return {
    summary: driftSentence(findings, onset, changes, where, canary),
    onset,
    changes,
    ...(canary && { canary }),
    where,
    how: { ...howChanged(...summaries, findings), ...typicalRuns(before, after, features) },
  };
}
