import { isQuietEnvironment, MINUTE_MS, type NoticeCause, type QuietReason } from '@agentdrift/contracts';
import { changeKinds, includesChange } from './grouping.js';
import type { ChangeKinds, Incident, Told } from './incident.repository.js';

/** Changes that concern an incident ask for a review at once. This is for those that cannot, such as new defaults. */
const LONGEST_UNREVIEWED_MS = 5 * MINUTE_MS;

export interface Circumstances {
  now: number;
  realertMs: number;
  /** 0 is no limit. */
  maxAlerts: number;
  groupGraceMs: number;
  quietEnvironments: readonly string[];
  /** Those who should hear of it. One is `grouped` while a coinciding incident has paged it for as much. */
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
 * Whether a group holds back this recipient's page. Agents that drift together also recover together, so when the page
 * that stood for it is gone, it has a grace in which to end too. Without one, each would page in turn as they recover.
 * A change that has grown beyond what was held back has no grace.
 */
function groupHold(
  told: Told | undefined,
  grouped: boolean,
  change: ChangeKinds,
  { now, groupGraceMs }: Circumstances,
): Told['group'] {
  if (told?.paged) return undefined;
  if (grouped) return { until: null };
  if (!told?.group || !includesChange(told.change ?? change, change)) return undefined;
  const until = told.group.until ?? now + groupGraceMs;
  return until > now ? { until } : undefined;
}

/**
 * Compares what each recipient has been told with what it should know by now. The cadence and the cap hold back only
 * reminders: one who has not heard of the incident, or is owed its page, is told whatever they say.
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
  const told = new Map(incident.told.map((entry) => [entry.recipient, entry]));
  for (const { id, grouped } of recipients) {
    const before = told.get(id);
    const group = quietForAll ? undefined : groupHold(before, grouped, change, circumstances);
    const quiet = group ? 'grouped' : quietForAll;
    const paged = !quiet || !!before?.paged;
    const cause = before ? (paged && !before.paged ? 'escalated' : (before.owed ?? common)) : 'opened';
    if (cause) alerts.push({ recipient: id, cause, count: alerted!.count, quiet, paged });
    const covered = (cause && !quiet) || group?.until === null;
    told.set(id, { recipient: id, paged, group, change: covered ? change : before?.change });
  }

  if (silence) {
    const unlogged = alerts.length > 0 && incident.silenced_by !== silence.id;
    return {
      incident: unlogged ? { ...incident, silenced_by: silence.id } : incident,
      alerts: unlogged ? alerts : [],
      reviewAt: Math.min(Date.parse(silence.ends_at), now + LONGEST_UNREVIEWED_MS),
    };
  }
  const reviewed = { ...incident, alerted, told: [...told.values()], silenced_by: null };
  const graceEnds = recipients.flatMap(({ id }) => told.get(id)!.group?.until ?? []);
  return {
    incident: reviewed,
    alerts,
    reviewAt: Math.min(reminderAt(reviewed, circumstances), now + LONGEST_UNREVIEWED_MS, ...graceEnds),
  };
}
