import type { DimensionVerdict, Notice, NoticeCause, QuietReason } from '@agentdrift/contracts';
import { describeOverBudget, formatValue } from '@agentdrift/engine';

const FINDINGS_SHOWN = 5;
const OTHERS_SHOWN = 10;

export const LINK_LABEL = 'Open in Agent Drift';

const CAUSES: Record<NoticeCause, string> = {
  opened: '',
  reminder: 'Still open.',
  superseded: 'Its behaviour has changed again.',
  escalated: 'This now needs attention.',
};

const QUIET: Record<QuietReason, string> = {
  environment: 'Nobody is paged for this environment.',
  improvement: 'Nobody is paged for an improvement.',
  intended: 'Nobody is paged, as the release was announced and is within its budget.',
  grouped: 'An agent that drifted with it, in the same way, has already paged.',
  over: 'Nobody is paged, as it was already over when it was found.',
  informational: '',
};

/** Cuts text to `most` UTF-16 units, never within a character. */
export const clip = (text: string, most: number): string =>
  text.length <= most ? text : `${text.slice(0, most - 1).replace(/[\uD800-\uDBFF]$/, '')}…`;

export const oneLine = (text: string): string => text.replace(/[\p{Cc}\p{Zl}\p{Zp}]+/gu, ' ');

function dimensionLine({ label, status, unit, baseline, current }: DimensionVerdict): string {
  const [before, after] = [baseline, current].map((value) => (value === null ? 'unknown' : formatValue(value, unit)));
  return `${label}: ${status}, ${before} → ${after}`;
}

/** A notice's body for people, as paragraphs of plain text. Line breaks in names are removed, so a name cannot forge a line. */
export function paragraphs(notice: Notice): string[] {
  const { summary, cause, quiet_reason, findings = [], dimensions = [], coinciding = [], details = {} } = notice;
  const others = [...new Set(coinciding.map(({ agent }) => agent))];
  const more = others.length > OTHERS_SHOWN ? ` and ${others.length - OTHERS_SHOWN} more` : '';
  return [
    [summary],
    notice.over_budget ? [describeOverBudget(notice.over_budget)] : [],
    findings.slice(0, FINDINGS_SHOWN).map((finding) => `• ${finding.summary}`),
    dimensions.filter(({ status }) => status !== 'unknown').map(dimensionLine),
    Object.entries(details).map(([name, value]) => `${name}: ${value}`),
    others.length > 0
      ? [`Drifted at the same time, on a shared model or tool: ${others.slice(0, OTHERS_SHOWN).join(', ')}${more}`]
      : [],
    [[cause && CAUSES[cause], quiet_reason && QUIET[quiet_reason]].filter(Boolean).join(' ')],
  ]
    .map((lines) => lines.map(oneLine).join('\n'))
    .filter(Boolean);
}
