import { endsIncident, type Notice } from '@agentdrift/contracts';
import type { HttpRequest, TargetOf } from './request.js';
import { clip, LINK_LABEL, oneLine, paragraphs } from './wording.js';

/** PagerDuty's `warning` and `info` have low urgency where urgency follows severity, and would wake nobody. */
const SEVERITIES = { high: 'critical', medium: 'error', low: 'error' } as const;

export function pagerDutyRequest({ url, routing_key }: TargetOf<'pagerduty'>, notice: Notice): HttpRequest {
  const keys = { routing_key, dedup_key: notice.incident?.id ?? notice.id };
  if (endsIncident(notice)) return { url, body: JSON.stringify({ ...keys, event_action: 'resolve' }) };
  const { title, summary, at, agent, environment, project, type, severity, link, worst_signal, dimensions } = notice;
  const event = {
    ...keys,
    event_action: 'trigger',
    payload: {
      summary: clip(oneLine(`${title}. ${summary}`), 1024),
      source: clip(agent ?? 'agentdrift', 255),
      severity: SEVERITIES[severity],
      timestamp: at,
      component: environment ?? undefined,
      group: project,
      class: type,
      custom_details: { description: paragraphs(notice).join('\n\n'), worst_signal, dimensions },
    },
    links: [{ href: link, text: LINK_LABEL }],
    client: 'Agent Drift',
    client_url: link,
  };
  return { url, body: JSON.stringify(event) };
}
