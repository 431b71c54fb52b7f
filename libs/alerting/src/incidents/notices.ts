import { randomUUID } from 'node:crypto';
import { type Coincidence, END_WORDING, isoTime, type Notice, type Verdict } from '@agentdrift/contracts';
import { eraseFromEpisode, formatTime, FREE_TEXT } from '@agentdrift/engine';
import type { QueuedAnnouncement } from '@agentdrift/monitoring';
import { type Incident, severityOfIncident } from './incident.js';
import type { Ending } from './lifecycle.js';
import type { Alert } from './review.js';

const FINDINGS_IN_NOTICE = 10;

/** The notice's time, and the base of its link. */
export interface NoticeOptions {
  now: number;
  publicUrl: string;
}

const agentLink = (publicUrl: string, agent: string, query: Record<string, string>): string =>
  `${publicUrl}/agents/${encodeURIComponent(agent)}?${new URLSearchParams(query).toString()}`;

type Common = Omit<Notice, 'type' | 'summary' | 'page'>;

function commonFields(
  incident: Incident,
  verdict: Verdict,
  headline: string,
  paged: boolean,
  options: NoticeOptions,
): Common {
  const { project, agent, environment, status, window, dimensions } = verdict;
  const episode = incident.kind === 'drift' ? incident.verdict.episode!.id : undefined;
  return {
    id: randomUUID(),
    at: isoTime(options.now),
    project,
    agent,
    environment,
    title: `${headline}: ${agent} (${environment})`,
    link: agentLink(options.publicUrl, agent, { project, environment, ...(episode && { episode }) }),
    severity: severityOfIncident(incident),
    incident: { id: incident.id, opened_at: incident.opened_at, paged },
    episode_id: episode,
    status,
    window,
    dimensions,
  };
}

function describeProblem({
  kind,
  verdict,
}: Incident): Pick<Notice, 'type' | 'summary'> & Partial<Notice> & { headline: string } {
  const { episode, silent_since, missing } = verdict;
  if (kind === 'silence') {
    const summary = `It has sent no runs since ${formatTime(silent_since!)}, which is longer than is its habit.`;
    return { type: 'data.missing', headline: 'No runs', summary, silent_since: silent_since! };
  }
  if (kind === 'signals') {
    const summary = `Its runs no longer record these, so they cannot be judged: ${missing.join(', ')}.`;
    return { type: 'data.missing', headline: 'Signals missing', summary, missing };
  }
  const { where } = episode!.explanation;
  const shown = where && FREE_TEXT.hasLabel(where) ? eraseFromEpisode(episode!, FREE_TEXT) : episode!;
  const { findings, explanation, over_budget, improvement_only } = shown;
  return {
    type: 'drift.detected',
    headline: improvement_only ? 'Improvement' : 'Drift',
    summary: explanation.summary,
    worst_signal: findings[0],
    findings: findings.slice(0, FINDINGS_IN_NOTICE),
    explanation,
    over_budget,
    missing,
  };
}

export function alertNotice(
  incident: Incident,
  alert: Alert,
  coinciding: Coincidence[],
  options: NoticeOptions,
): Notice {
  const { headline, ...problem } = describeProblem(incident);
  return {
    ...problem,
    ...commonFields(incident, incident.verdict, headline, alert.paged, options),
    page: !alert.quiet,
    quiet_reason: alert.quiet,
    cause: alert.cause,
    count: alert.count,
    coinciding,
  };
}

/** `verdict` is the one that ended the incident. */
export function endNotice(
  { incident, reason }: Ending,
  verdict: Verdict,
  paged: boolean,
  options: NoticeOptions,
): Notice {
  const { headline, summary } = END_WORDING[reason];
  return {
    type: incident.kind === 'drift' ? 'drift.resolved' : 'data.resolved',
    summary,
    ...commonFields(incident, verdict, headline, paged, options),
    page: false,
    reason,
  };
}

export function announcementNotice(
  { id, type, at, title, summary, details }: QueuedAnnouncement,
  { name, project }: { name: string; project: string },
  publicUrl: string,
): Notice {
  return {
    id,
    type,
    at,
    project,
    agent: name,
    environment: null,
    title: `${title}: ${name}`,
    summary,
    link: agentLink(publicUrl, name, { project }),
    severity: 'medium',
    page: false,
    quiet_reason: 'informational',
    details,
  };
}
