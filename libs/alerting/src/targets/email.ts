import type { Notice } from '@agentdrift/contracts';
import type { SendMailOptions } from 'nodemailer';
import type { TargetOf } from './request.js';
import { clip, LINK_LABEL, oneLine, paragraphs } from './wording.js';

/** Plain text. An incident's messages refer to one id, so that mail programs can thread them. */
export function emailMessage({ from, to }: TargetOf<'email'>, notice: Notice): SendMailOptions {
  const messageId = (id: string): string => `<${id}@${from.split('@').at(-1)}>`;
  return {
    from: { name: 'Agent Drift', address: from },
    to,
    subject: clip(oneLine(notice.title), 200),
    text: [...paragraphs(notice), `${LINK_LABEL}: ${notice.link}`].join('\n\n'),
    messageId: messageId(notice.id),
    references: notice.incident && messageId(notice.incident.id),
    priority: notice.page ? 'high' : 'normal',
    headers: { 'Auto-Submitted': 'auto-generated' },
  };
}
