import { type Gate, type GateCheck, isoTime } from '@agentdrift/contracts';
import { formatChange, formatNumber, formatTime, formatValue } from '../comparison/wording.js';
import type { Period } from './shared-period.js';

const MAX_OTHER_CHANGES = 10;

/**
 * Wraps text in a Markdown code span. Backslash escapes would not stop a code host from linking URLs, `@names` and
 * `#numbers`.
 */
function literal(text: string): string {
  const line = text.replace(/[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu, ' ');
  const fence = '`'.repeat(Math.max(0, ...(line.match(/`+/g) ?? []).map(({ length }) => length)) + 1);
  return fence.length > 1 ? `${fence} ${line} ${fence}` : fence + (line || ' ') + fence;
}

function checkRow({ label, unit, baseline, current, change, worst_case, tolerance, verdict }: GateCheck): string {
  const value = (amount: number | null): string => (amount === null ? '–' : formatValue(amount, unit));
  const margin = (amount: number): string =>
    unit === 'share' ? `${formatNumber(amount * 100)} points` : value(amount);
  const worst = worst_case === null ? '–' : worst_case > 0 ? margin(worst_case) : 'none';
  const cells = [
    label,
    value(baseline),
    value(current),
    change === null ? '–' : formatChange(change, unit),
    worst,
    margin(tolerance),
    verdict === 'fail' ? '**fail**' : verdict,
  ];
  return `| ${cells.join(' | ')} |`;
}

const moment = (time: number): string => formatTime(isoTime(time));

/** For a pull request or a job summary. `names` says what the two sides are, such as files or version values. */
export function gateMarkdown(
  gate: Gate,
  names: { baseline: string; candidate: string },
  period: Period | null = null,
): string {
  const side = (name: string, runs: number): string =>
    `${literal(name)} (${formatNumber(runs)} ${runs === 1 ? 'run' : 'runs'})`;
  const table = [
    '| Signal | Baseline | Candidate | Change | Worse by at most | Tolerance | Verdict |',
    '| --- | ---: | ---: | ---: | ---: | ---: | --- |',
    ...gate.checks.map(checkRow),
  ];
  const others = gate.other_changes
    .slice(0, MAX_OTHER_CHANGES)
    .map(({ summary, subject }) => `- ${subject === null ? summary : literal(summary)}`);
  const blocks = [
    `## Release gate: ${gate.verdict}`,
    gate.reason,
    `Candidate ${side(names.candidate, gate.current_runs)} against baseline ${side(names.baseline, gate.baseline_runs)}.`,
    ...(gate.checks.length > 0 ? [table.join('\n')] : []),
    ...(others.length > 0 ? ['These also changed, and do not decide the verdict:', others.join('\n')] : []),
    ...(period
      ? [`Only the runs from ${moment(period.from)} to ${moment(period.to)} count, when the two ran side by side.`]
      : []),
  ];
  return `${blocks.join('\n\n')}\n`;
}
