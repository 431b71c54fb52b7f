import type { AgentList, AgentSummary, DriftReport, Report } from '@agentdrift/contracts';
import { formatTime } from '@agentdrift/engine';
import { STATUS_STYLES } from '../render/findings.js';
import { renderReport } from '../render/report.js';
import { type Cell, renderTable } from '../render/table.js';
import { agentPath, ApiClient, type ConnectionOptions } from './api-client.js';
import { print } from './print.js';

export interface ReportOptions extends ConnectionOptions {
  environment?: string;
  window?: string;
  baseline?: string;
}

export interface CompareOptions extends ReportOptions {
  field: string;
  a: string;
  b: string;
}

/** Warnings about dropped or missing runs come before the findings, because they make the status incomplete. */
function remarks({ findings, dropped_runs, silent_since }: AgentSummary): string {
  return [
    dropped_runs > 0 && `Runs dropped for a reused id: ${dropped_runs.toLocaleString('en-US')}.`,
    silent_since && `No runs since ${formatTime(silent_since)}.`,
    findings[0]?.summary,
  ]
    .filter(Boolean)
    .join(' ');
}

function renderAgents({ agents }: AgentList): string {
  if (agents.length === 0) return 'No agents yet. Send traces with an SDK, OpenTelemetry or "agentdrift import FILE".';
  const rows = agents.map((agent): Cell[] => [
    agent.name,
    { text: agent.status, style: STATUS_STYLES[agent.status] },
    String(Math.round(agent.score)),
    agent.runs.toLocaleString('en-US'),
    remarks(agent),
  ]);
  return renderTable(
    [
      { title: 'Agent' },
      { title: 'Status' },
      { title: 'Score', align: 'right' },
      { title: 'Runs', align: 'right' },
      { title: 'Worst finding' },
    ],
    rows,
  );
}

export async function showStatus(options: ReportOptions): Promise<void> {
  print(await new ApiClient(options).get<AgentList>('/agents'), options, renderAgents);
}

export async function showReport(agent: string, options: ReportOptions): Promise<void> {
  const { environment, window, baseline } = options;
  const report = await new ApiClient(options).get<DriftReport>(`${agentPath(agent)}/drift`, {
    environment,
    window,
    baseline,
  });
  print(report, options, () =>
    renderReport(report.environments.length > 1 ? `${agent} in ${report.environment}` : agent, report),
  );
}

export async function showComparison(agent: string, options: CompareOptions): Promise<void> {
  const { field, a, b, environment } = options;
  const report = await new ApiClient(options).get<Report>(`${agentPath(agent)}/compare`, { field, a, b, environment });
  print(report, options, () => renderReport(agent, report));
}
