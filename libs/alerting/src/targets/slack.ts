import type { Notice } from '@agentdrift/contracts';
import type { HttpRequest, TargetOf } from './request.js';
import { clip, LINK_LABEL, oneLine, paragraphs } from './wording.js';

const HEADER_CHARS = 150;
const SECTION_CHARS = 3000;

const escaped = (text: string): string => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');

/** Slack's limits count the escaped text, and a cut must not split an entity. */
const fitted = (text: string, most: number): string => clip(escaped(text), most).replace(/&[a-z]*…$/, '…');

const plain = (text: string, most: number): object => ({ type: 'plain_text', text: fitted(text, most), emoji: false });

export function slackRequest({ url }: TargetOf<'slack'>, notice: Notice): HttpRequest {
  const title = oneLine(notice.title);
  const link = { type: 'mrkdwn', verbatim: true, text: `<${escaped(notice.link)}|${LINK_LABEL}>` };
  const blocks = [
    { type: 'header', text: plain(title, HEADER_CHARS) },
    ...paragraphs(notice).map((text) => ({ type: 'section', text: plain(text, SECTION_CHARS) })),
    ...(link.text.length <= SECTION_CHARS ? [{ type: 'section', text: link }] : []),
  ];
  return { url, body: JSON.stringify({ text: fitted(title, SECTION_CHARS), mrkdwn: false, blocks }) };
}
