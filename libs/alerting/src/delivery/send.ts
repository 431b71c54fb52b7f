import { type Notice, SECOND_MS } from '@agentdrift/contracts';
import { type Outbound, OutboundRefused } from '@agentdrift/platform';
import { createTransport } from 'nodemailer';
import type { StoredTarget } from '../routing/integration.repository.js';
import { alertmanagerRequest } from '../targets/alertmanager.js';
import { emailMessage } from '../targets/email.js';
import { pagerDutyRequest } from '../targets/pagerduty.js';
import type { HttpRequest, TargetOf } from '../targets/request.js';
import { slackRequest } from '../targets/slack.js';
import { teamsRequest } from '../targets/teams.js';
import { webhookRequest } from '../targets/webhook.js';
import { askedWaitMs, type Failure } from './outcome.js';

/** With the time to connect, this stays within a delivery's lease. */
const TIMEOUT_MS = 15 * SECOND_MS;
const RETRIED_STATUSES = new Set([408, 409, 425, 429]);
/** Such as Slack's `channel_not_found`. Other answers are not shown: they may echo the URL, which is a secret. */
const ERROR_WORD = /^[a-z]+(_[a-z]+){1,5}$/;

type HttpTarget = Exclude<StoredTarget, { type: 'email' }>;

function requestFor(target: HttpTarget, notice: Notice, now: number): HttpRequest {
  switch (target.type) {
    case 'webhook':
      return webhookRequest(target, notice, now);
    case 'slack':
      return slackRequest(target, notice);
    case 'teams':
      return teamsRequest(target, notice);
    case 'pagerduty':
      return pagerDutyRequest(target, notice);
    case 'alertmanager':
      return alertmanagerRequest(target, notice, now);
  }
}

async function post(outbound: Outbound, target: HttpTarget, notice: Notice): Promise<Failure | undefined> {
  const { url, headers, body } = requestFor(target, notice, Date.now());
  const response = await outbound.fetcher({ timeoutMs: TIMEOUT_MS, maxResponseBytes: 65_536 })(url, {
    method: 'POST',
    headers: { 'content-type': 'application/json', 'user-agent': 'agentdrift', ...headers },
    body,
  });
  const answer = await response.text().catch(() => '');
  const { ok, status } = response;
  if (ok) return undefined;
  const remark = status < 400 ? ': redirects are not followed' : ERROR_WORD.test(answer) ? `: ${answer}` : '';
  const gone = target.type === 'webhook' && status === 410;
  return {
    detail: `It answered ${status}${remark}.`,
    // A user's own webhook may answer 401 or 404 while it is being deployed. From a hosted service, those are final.
    retry: !gone && (target.type === 'webhook' || status >= 500 || RETRIED_STATUSES.has(status)),
    retryAfterMs: askedWaitMs(response.headers.get('retry-after'), Date.now()),
    gone,
  };
}

async function mail(outbound: Outbound, target: TargetOf<'email'>, notice: Notice): Promise<Failure | undefined> {
  const { host, port, security = port === 465 ? 'tls' : 'starttls', username: user, password: pass } = target;
  const connection = await outbound.connect(host, port);
  const deadline = setTimeout(() => connection.destroy(new Error('No answer in time')), TIMEOUT_MS);
  try {
    const { rejected } = await createTransport({
      connection: connection.on('error', () => {}),
      host,
      port,
      secure: security === 'tls',
      requireTLS: security === 'starttls',
      ignoreTLS: security === 'none',
      auth: user ? { user, pass } : undefined,
    }).sendMail(emailMessage(target, notice));
    if (rejected.length === 0) return undefined;
    return {
      detail: `The mail server refused ${rejected.join(', ')}, and took the other recipients.`,
      retry: false,
      partial: true,
    };
  } finally {
    clearTimeout(deadline);
    connection.destroy();
  }
}

function failureOf(error: Error & { responseCode?: number; command?: string }): Failure {
  if (error instanceof OutboundRefused) return { detail: error.message, retry: false };
  const { responseCode, command } = error;
  if (responseCode)
    return { detail: `The mail server answered ${responseCode} to ${command}.`, retry: responseCode < 500 };
  const { message, code } = (error.cause ?? error) as NodeJS.ErrnoException;
  return { detail: `It could not be reached: ${message || code}`.slice(0, 500), retry: true };
}

/** One attempt. Returns undefined if the target accepted the notice. */
export const send = (outbound: Outbound, target: StoredTarget, notice: Notice): Promise<Failure | undefined> =>
  (target.type === 'email' ? mail(outbound, target, notice) : post(outbound, target, notice)).catch(failureOf);
