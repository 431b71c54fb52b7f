import { formatNumber, formatTime } from '@agentdrift/engine';
import type { ScannedAgent, ScannedEpisode } from '../commands/scan-files.js';
import { renderFindings, SEVERITY_STYLES, STATUS_STYLES } from './findings.js';
import { renderClosest, renderDetails } from './report.js';
import { type Cell, renderTable } from './table.js';
import { paint, printable, standardOutput, type Terminal, wrap } from './terminal.js';

const MAX_FINDINGS = 8;
const MAX_COINCIDING = 5;

function renderEpisode(agent: string, episode: ScannedEpisode, terminal: Terminal): string {
  const { environment, ordinal, severity, resolution, explanation, findings, coincides_with: others } = episode;
  const end = resolution ? `${resolution.reason} ${formatTime(resolution.at)}` : 'still open';
  const heading = [
    paint(printable(`${agent} (${environment}), episode ${ordinal}`), 'bold', terminal),
    episode.improvement_only
      ? paint('improvement', 'green', terminal)
      : paint(severity, SEVERITY_STYLES[severity], terminal),
    paint(`opened ${formatTime(episode.opened_at)}, ${end}`, 'dim', terminal),
  ];
  const together = others
    .slice(0, MAX_COINCIDING)
    .map((other) => `${other.agent} (${[...other.models, ...other.tools][0]})`)
    .concat(others.length > MAX_COINCIDING ? [`${others.length - MAX_COINCIDING} more`] : []);
  const summary =
    explanation.summary + (others.length > 0 ? ` Drift began at the same time in ${together.join(', ')}.` : '');
  return [
    heading.join('  '),
    wrap(summary, terminal.columns).join('\n'),
    renderDetails(explanation, [], terminal),
    renderFindings(findings.slice(0, MAX_FINDINGS), terminal),
  ].join('\n');
}

/** Every episode, then a line for each agent. A lone agent also gets what came closest to drift at the end. */
export function renderScan(agents: readonly ScannedAgent[], terminal: Terminal = standardOutput()): string {
  if (agents.length === 0) return 'There are no runs to scan.';
  const rows = agents.map(({ agent, runs, episodes, status, missing }): Cell[] => [
    agent,
    formatNumber(runs),
    formatNumber(episodes.length),
    {
      text: missing.length > 0 ? `${status}; no longer recorded: ${missing.join(', ')}` : status,
      style: STATUS_STYLES[status],
    },
  ]);
  const columns = [
    { title: 'Agent' },
    ...['Runs', 'Episodes'].map((title) => ({ title, align: 'right' as const })),
    { title: 'Status at the end' },
  ];
  return [
    ...agents.flatMap(({ agent, episodes }) => episodes.map((episode) => renderEpisode(agent, episode, terminal))),
    renderTable(columns, rows, terminal),
    agents.length === 1 && renderClosest(agents[0]!.closest, terminal),
  ]
    .filter(Boolean)
    .join('\n\n');
}
