import type { NoticeCause, Severity, Verdict } from '@agentdrift/contracts';

/** `silence` is an agent that sends no runs, and `signals` one whose runs have lost some of their measurements. */
export type IncidentKind = 'drift' | 'silence' | 'signals';

/** The recipient id of the `alerts` topic. Every other recipient id is an integration's id. */
export const TOPIC = 0;

/** The worst severity of each kind of change in an episode. */
export type ChangeKinds = Record<string, Severity>;

/** What one recipient, an integration or the topic, has been sent about an incident. */
export interface RecipientState {
  recipient: number;
  paged: boolean;
  /**
   * Set while the page is withheld because a coinciding incident has already paged this recipient. Once that page is no
   * longer active, `until` is the time at which this incident pages.
   */
  group?: { until: number | null };
  /** The changes that its latest page, sent or withheld, was about. Missing in incidents stored by early versions. */
  change?: ChangeKinds;
  /** The cause of an alert that was silenced while it was queued. The alert is sent again after the silence. */
  owed?: NoticeCause;
}

/**
 * A problem that recipients are notified of, from its opening to its end, when it is deleted. It is stored as JSON, so
 * renaming a field here or in `RecipientState` needs a migration.
 */
export interface Incident {
  id: string;
  kind: IncidentKind;
  agent_id: number;
  opened_at: string;
  /** The latest verdict that showed it open. */
  verdict: Verdict;
  /** The ordinal of the episode that opened it. */
  first_ordinal: number | null;
  /** The last alert that went to every recipient. `subject` is its episode's id; `at` is in Unix milliseconds. */
  alerted: { subject: string; count: number; at: number; pageworthy: boolean } | null;
  /** The recipients that have been notified. */
  told: RecipientState[];
  /** The id of the silence under which it was last logged as skipped, so that it is logged once for each silence. */
  silenced_by: string | null;
}

export const severityOfIncident = ({ kind, verdict }: Incident): Severity =>
  kind === 'drift' ? verdict.episode!.severity : kind === 'silence' ? 'high' : 'low';
