import { createHmac } from 'node:crypto';
import { type Notice, SECOND_MS } from '@agentdrift/contracts';
import type { HttpRequest, TargetOf } from './request.js';

/** Signed as Standard Webhooks describes. */
export function webhookRequest(
  { url, secret, previous }: TargetOf<'webhook'>,
  notice: Notice,
  now: number,
): HttpRequest {
  const body = JSON.stringify(notice);
  const timestamp = String(Math.floor(now / SECOND_MS));
  const secrets = previous && previous.until > now ? [secret!, previous.secret] : [secret!];
  const signatures = secrets.map((text) => {
    const key = Buffer.from(text.slice('whsec_'.length), 'base64');
    return `v1,${createHmac('sha256', key).update(`${notice.id}.${timestamp}.${body}`).digest('base64')}`;
  });
  return {
    url,
    headers: { 'webhook-id': notice.id, 'webhook-timestamp': timestamp, 'webhook-signature': signatures.join(' ') },
    body,
  };
}
