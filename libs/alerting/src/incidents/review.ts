import { isQuietEnvironment, MINUTE_MS, type NoticeCause, type QuietReason } from '@agentdrift/contracts';
import { changeKinds, includesChange } from './grouping.js';
import type { ChangeKinds, Incident, RecipientState } from './incident.js';

/** Most changes request a review at once. This interval catches those that cannot, such as new default settings. */
const LONGEST_UNREVIEWED_MS = 5 * MINUTE_MS;

export interface Circumstances {
  now: number;
  realertMs: number;
  /** 0 is no limit. */
  maxAlerts: number;
  groupGraceMs: number;
  quietEnvironments: readonly string[];
  /** Who should be notified. `grouped` means that a coinciding incident has paged it for the same changes. */
  recipients: readonly { id: number; grouped: boolean }[];
  silence?: { id: string; ends_at: string };
}

export interface Alert {
  recipient: number;
  cause: NoticeCause;
  count: number;
  /** Undefined for a page. */
  quiet: QuietReason | undefined;
  /** Whether this or an earlier notice of the incident pages this recipient. */
  paged: boolean;
}

export interface Review {
  incident: Incident;
  /** Under a silence, these are only for the log. */
  alerts: Alert[];
  reviewAt: number;
}

function quietReason({ kind, verdict }: Incident, quietEnvironments: readonly string[]): QuietReason | undefined {
  if (kind === 'signals') return 'informational';
  if (kind === 'drift' && verdict.episode!.resolution) return 'over';
  if (isQuietEnvironment(quietEnvironments, verdict.environment)) return 'environment';
  if (kind !== 'drift') return undefined;
  if (verdict.episode!.intended) return 'intended';
  return verdict.episode!.improvement_only ? 'improvement' : undefined;
}

const subjectOf = ({ id, kind, verdict }: Incident): string => (kind === 'drift' ? verdict.episode!.id : id);

function reminderAt({ kind, alerted }: Incident, { realertMs, maxAlerts }: Circumstances): number {
  const capped = !alerted || kind === 'signals' || (maxAlerts > 0 && alerted.count >= maxAlerts);
  return capped ? Infinity : alerted.at + realertMs;
}

/** Why every recipient is to be alerted now, if they are. */
function commonCause(incident: Incident, pageworthy: boolean, circumstances: Circumstances): NoticeCause | undefined {
  if (!incident.alerted) return 'opened';
  if (incident.alerted.subject !== subjectOf(incident)) return 'superseded';
  if (pageworthy && !incident.alerted.pageworthy) return 'escalated';
  return reminderAt(incident, circumstances) <= circumstances.now ? 'reminder' : undefined;
}

/**
 * Whether grouping withholds this recipient's page. Agents that drift together also recover together, so when the
 * incident that paged has ended, this one gets a grace period in which to end too. Without it, each agent would page in
 * turn as they recover. There is no grace period if the change has grown since the page was withheld.
 */
function groupingOf(
  state: RecipientState | undefined,
  grouped: boolean,
  change: ChangeKinds,
  { now, groupGraceMs }: Circumstances,
): RecipientState['group'] {
  if (state?.paged) return undefined;
  if (grouped) return { until: null };
  if (!state?.group || !includesChange(state.change ?? change, change)) return undefined;
  const until = state.group.until ?? now + groupGraceMs;
  return until > now ? { until } : undefined;
}

/**
 * Compares what each recipient has been sent with what it should have by now. `realertMs` and `maxAlerts` limit only
 * reminders: a recipient's first notice and first page are always sent.
 */
export function review(incident: Incident, circumstances: Circumstances): Review {
  const { now, recipients, silence } = circumstances;
  const quietForAll = quietReason(incident, circumstances.quietEnvironments);
  const common = commonCause(incident, !quietForAll, circumstances);
  let { alerted } = incident;
  if (common === 'reminder') alerted = { ...alerted!, count: alerted!.count + 1, at: now };
  else if (common) alerted = { subject: subjectOf(incident), count: 1, at: now, pageworthy: !quietForAll };

  const change = incident.kind === 'drift' ? changeKinds(incident.verdict.episode!) : {};
  const alerts: Alert[] = [];
  const states = new Map(incident.told.map((entry) => [entry.recipient, entry]));
  for (const { id, grouped } of recipients) {
    const before = states.get(id);
    const group = quietForAll ? undefined : groupingOf(before, grouped, change, circumstances);
    const quiet = group ? 'grouped' : quietForAll;
    const paged = !quiet || !!before?.paged;
    const cause = before ? (paged && !before.paged ? 'escalated' : (before.owed ?? common)) : 'opened';
    if (cause) alerts.push({ recipient: id, cause, count: alerted!.count, quiet, paged });
    const covered = (cause && !quiet) || group?.until === null;
    states.set(id, { recipient: id, paged, group, change: covered ? change : before?.change });
  }

  if (silence) {
    const unlogged = alerts.length > 0 && incident.silenced_by !== silence.id;
    return {
      incident: unlogged ? { ...incident, silenced_by: silence.id } : incident,
      alerts: unlogged ? alerts : [],
      reviewAt: Math.min(Date.parse(silence.ends_at), now + LONGEST_UNREVIEWED_MS),
    };
  }
  const reviewed = { ...incident, alerted, told: [...states.values()], silenced_by: null };
  const graceEnds = recipients.flatMap(({ id }) => states.get(id)!.group?.until ?? []);
  return {
    incident: reviewed,
    alerts,
    reviewAt: Math.min(reminderAt(reviewed, circumstances), now + LONGEST_UNREVIEWED_MS, ...graceEnds),
  };
}
