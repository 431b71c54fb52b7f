import type { Notice } from '@agentdrift/contracts';
import type { HttpRequest, TargetOf } from './request.js';
import { clip, LINK_LABEL, oneLine, paragraphs } from './wording.js';

/** Six paragraphs of these, at three bytes a character, leave room for the rest within a message's 28 KB. */
const PARAGRAPH_CHARS = 900;

/** Unlike a `TextBlock`, a `TextRun` is not read as Markdown. */
const line = (text: string, style: object, spacing: string): object => ({
  type: 'RichTextBlock',
  spacing,
  inlines: [{ type: 'TextRun', text, ...style }],
});

export function teamsRequest({ url }: TargetOf<'teams'>, notice: Notice): HttpRequest {
  const heading = { size: 'Medium', weight: 'Bolder', color: notice.page ? 'Attention' : 'Default' };
  const content = {
    type: 'AdaptiveCard',
    $schema: 'http://adaptivecards.io/schemas/adaptive-card.json',
    version: '1.2',
    body: [
      line(clip(oneLine(notice.title), PARAGRAPH_CHARS), heading, 'Default'),
      ...paragraphs(notice).flatMap((paragraph) =>
        clip(paragraph, PARAGRAPH_CHARS)
          .split('\n')
          .map((text, index) => line(text, {}, index === 0 ? 'Default' : 'None')),
      ),
    ],
    actions: [{ type: 'Action.OpenUrl', title: LINK_LABEL, url: notice.link }],
  };
  const attachments = [{ contentType: 'application/vnd.microsoft.card.adaptive', contentUrl: null, content }];
  return { url, body: JSON.stringify({ type: 'message', attachments }) };
}
