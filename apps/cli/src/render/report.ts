import type {
  Explanation,
  NearMiss,
  Paging,
  Report,
  StoredEpisode,
  UsageComparison,
  VersionChange,
} from '@agentdrift/contracts';
import {
  describeOverBudget,
  describeVersionChange,
  formatChange,
  formatNumber,
  formatTime,
  formatValue,
  signalNamed,
} from '@agentdrift/engine';
import { renderFindings, SEVERITY_STYLES, STATUS_STYLES } from './findings.js';
import { renderPaging } from './paging.js';
import { type Cell, type Column, renderTable } from './table.js';
import { paint, printable, standardOutput, type Terminal, wrap } from './terminal.js';

const MAX_FINDINGS = 15;
const MAX_ROWS = 8;
const MAX_PATTERNS = 5;
const LABEL_WIDTH = 10;

const numbers = (...titles: string[]): Column[] => titles.map((title) => ({ title, align: 'right' }));
const percent = (share: number): string => formatValue(share, 'share');

function versionLine(change: VersionChange): string {
  const { first_seen_at: seen, runs_from_onset: offset, timing } = change;
  const lag = timing === 'at' ? 'at' : `${Math.abs(offset ?? 0)} runs ${timing}`;
  return `${describeVersionChange(change)}, since ${formatTime(seen!)}, ${lag} the onset`;
}

export function renderDetails(
  { onset, changes, where, how }: Explanation,
  missing: string[],
  terminal: Terminal,
): string {
  const lines: [label: string, text: string][] = [];
  if (onset) {
    const [earliest, latest] = [formatTime(onset.earliest), formatTime(onset.latest)];
    const range = earliest === latest ? '' : ` (between ${earliest} and ${latest})`;
    lines.push(['When', `${formatTime(onset.at)}, at run ${onset.run_id}${range}`]);
    for (const change of changes) lines.push(['Version', versionLine(change)]);
  }
  if (where) lines.push(['Where', where.summary]);
  if (how.summary) lines.push(['How', how.summary]);
  const cost = how.extra_cost_per_1000_runs_usd;
  if (cost) lines.push(['Cost', `${formatValue(Math.abs(cost), 'usd')} ${cost > 0 ? 'more' : 'less'} per 1,000 runs`]);
  if (onset)
    lines.push(['Examples', `before: ${how.typical_before.join(', ')}; after: ${how.typical_after.join(', ')}`]);
  if (missing.length > 0) {
    lines.push([
      'Missing',
      `No longer recorded: ${missing.map((name) => signalNamed(name)?.label ?? name).join(', ')}`,
    ]);
  }
  const indent = `\n${' '.repeat(LABEL_WIDTH)}`;
  return lines
    .map(
      ([label, text]) =>
        paint(label.padEnd(LABEL_WIDTH), 'dim', terminal) + wrap(text, terminal.columns - LABEL_WIDTH).join(indent),
    )
    .join('\n');
}

export function renderClosest(closest: readonly NearMiss[], terminal: Terminal): string {
  const lines = closest.map(({ summary }) => `- ${wrap(`${summary}.`, terminal.columns - 2).join('\n  ')}`);
  return lines.length > 0 ? [paint('Closest to drift', 'dim', terminal), ...lines].join('\n') : '';
}

function signalTable({ signals }: Report, terminal: Terminal): string {
  const rows = signals
    .filter(({ baseline, current }) => baseline !== null || current !== null)
    .map(({ label, unit, baseline, current, change, severity }): Cell[] => [
      label,
      ...[baseline, current].map((value) => (value === null ? '–' : formatValue(value, unit))),
      { text: change ? formatChange(change, unit) : '', style: severity ? 'bold' : 'dim' },
      severity ? { text: severity, style: SEVERITY_STYLES[severity] } : '',
    ]);
  return rows.length > 0
    ? renderTable([{ title: 'Signal' }, ...numbers('Before', 'After', 'Change'), { title: '' }], rows, terminal)
    : '';
}

function toolTable(tools: UsageComparison[], terminal: Terminal): string {
  const rows = tools
    .slice(0, MAX_ROWS)
    .map(({ name, baseline, current, flagged }): Cell[] => [
      { text: name, style: flagged ? 'bold' : undefined },
      ...[baseline, current].map(({ runs }) => percent(runs)),
      ...[baseline, current].map(({ per_run }) => formatNumber(per_run)),
    ]);
  const columns = [{ title: 'Tool' }, ...numbers('Runs before', 'After', 'Calls a run before', 'After')];
  return rows.length > 0 ? renderTable(columns, rows, terminal) + more(tools.length - rows.length, terminal) : '';
}

function patternTable({ patterns }: Report, terminal: Terminal): string {
  const rows = patterns
    .slice(0, MAX_PATTERNS)
    .map(({ pattern, baseline, current }) => [percent(baseline), percent(current), pattern]);
  const columns = [...numbers('Before', 'After'), { title: 'Commonest patterns (+ repeats)' }];
  return rows.length > 0 ? renderTable(columns, rows, terminal) : '';
}

function more(count: number, terminal: Terminal): string {
  return count > 0 ? `\n${paint(`and ${count} more, in --json`, 'dim', terminal)}` : '';
}

/** `title` names what was compared, such as the agent. The text ends without a newline. */
export function renderReport(
  title: string,
  report: Report & { paging?: Paging; closest?: NearMiss[]; episode?: Pick<StoredEpisode, 'over_budget'> | null },
  terminal: Terminal = standardOutput(),
): string {
  const { status, score, findings, explanation } = report;
  const scope = explanation.canary ? printable(` on ${explanation.canary.field} ${explanation.canary.value}`) : '';
  const sizes = `${formatNumber(report.current_runs)} runs${scope} against ${formatNumber(report.baseline_runs)}`;
  const heading = [
    paint(printable(title), 'bold', terminal),
    paint(status, STATUS_STYLES[status], terminal),
    paint(findings.length > 0 ? `score ${score}, ${sizes}` : sizes, 'dim', terminal),
  ];
  const sections = [
    heading.join('  '),
    wrap(explanation.summary, terminal.columns).join('\n'),
    report.episode?.over_budget && wrap(describeOverBudget(report.episode.over_budget), terminal.columns).join('\n'),
    report.paging && renderPaging(report.paging, terminal),
    // The section on paging already lists the missing signals, so they are not repeated.
    renderDetails(explanation, report.paging ? [] : report.missing, terminal),
    findings.length > 0 &&
      renderFindings(findings.slice(0, MAX_FINDINGS), terminal) + more(findings.length - MAX_FINDINGS, terminal),
    renderClosest(report.closest ?? [], terminal),
    signalTable(report, terminal),
    toolTable(report.tools, terminal),
    patternTable(report, terminal),
  ];
  return sections.filter(Boolean).join('\n\n');
}
