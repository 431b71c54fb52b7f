import { endsIncident, isoTime, MINUTE_MS, type Notice, type NoticeType } from '@agentdrift/contracts';
import type { HttpRequest, TargetOf } from './request.js';
import { oneLine, paragraphs } from './wording.js';

/** Far longer than the time between refreshes, so that an alerter's restart or outage does not look like a recovery. */
const FIRES_FOR_MS = 60 * MINUTE_MS;
const ONE_OFF_FIRES_FOR_MS = 5 * MINUTE_MS;

const ALERT_NAMES: Record<NoticeType, string> = {
  'drift.detected': 'AgentDrift',
  'drift.resolved': 'AgentDrift',
  'data.missing': 'AgentDataMissing',
  'data.resolved': 'AgentDataMissing',
  'data.dropped': 'AgentRunsDropped',
  'pipeline.behind': 'AgentDriftPipelineBehind',
  'pipeline.recovered': 'AgentDriftPipelineRecovered',
  'replay.suspended': 'AgentReplaySuspended',
  test: 'AgentDriftTest',
};

/** The labels are an alert's identity, so an incident that begins to page ends its `info` alert and fires a `critical` one. */
export function alertmanagerRequest(target: TargetOf<'alertmanager'>, notice: Notice, now: number): HttpRequest {
  const { incident, type, project, agent, environment } = notice;
  const startsAt = incident?.opened_at ?? notice.at;
  const ended = isoTime(Math.max(Date.parse(startsAt), Date.parse(notice.at)));
  const alert = (severity: string, endsAt: string): object => ({
    labels: {
      alertname: ALERT_NAMES[type],
      project,
      agent: agent ?? undefined,
      environment: environment ?? undefined,
      incident: incident?.id ?? notice.id,
      severity,
    },
    annotations: {
      summary: oneLine(notice.title),
      description: paragraphs(notice).join('\n\n'),
      drift_severity: notice.severity,
      reason: notice.reason,
    },
    startsAt,
    endsAt,
    generatorURL: notice.link,
  });
  const firesUntil = isoTime(now + (incident ? FIRES_FOR_MS : ONE_OFF_FIRES_FOR_MS));
  const alerts = [alert(incident?.paged ? 'critical' : 'info', endsIncident(notice) ? ended : firesUntil)];
  if (notice.cause === 'escalated' && notice.page) alerts.push(alert('info', ended));
  const url = new URL(target.url);
  url.pathname = url.pathname.replace(/(\/api\/v2\/alerts)?\/?$/, '/api/v2/alerts');
  const headers = target.token ? { authorization: `Bearer ${target.token}` } : undefined;
  return { url: url.href, headers, body: JSON.stringify(alerts) };
}
