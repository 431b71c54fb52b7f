import type { Finding, Onset, Resolution, VersionChange } from '@agentdrift/contracts';
import type { Row } from '../watch/channels.js';
import type { Mark } from '../watch/recovery.js';
import type { Label } from '../watch/releases.js';

/** What the watch keeps of a change while it lasts. It is an episode from the moment that it is `opened`. */
export interface Drift {
  opened: { ordinal: number; run_id: string; at: string; supersedes: number | null } | null;
  onset: Onset;
  /** The place by which the change had surely begun. Runs from there on are the new behaviour. */
  settledPlace: number;
  /** Strongest first; none when only a threshold raised it. */
  marks: Mark[];
  /** As they were when it was found. */
  findings: Finding[];
  changes: VersionChange[];
  /** The version whose runs hold the change, while it has only a part of the traffic. */
  canary: Label | null;
}

/** An episode with the runs that describe it. */
export interface EpisodeRecord {
  drift: Drift & { opened: NonNullable<Drift['opened']> };
  resolution: Resolution | null;
  baseline: Row[];
  since: Row[];
  thresholdFindings: Finding[];
}
