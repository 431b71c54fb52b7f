import type { DriftStatus, Finding, Severity } from '@agentdrift/contracts';
import { type Cell, renderTable } from './table.js';
import { standardOutput, type Style, type Terminal } from './terminal.js';

export const SEVERITY_STYLES: Record<Severity, Style | undefined> = { high: 'red', medium: 'yellow', low: undefined };
export const STATUS_STYLES: Record<DriftStatus, Style> = {
  drift: 'red',
  warn: 'yellow',
  stable: 'green',
  unknown: 'dim',
};

function formatPValue(p: number | null): string {
  if (p === null) return '–';
  return p < 1e-9 ? '<1e-9' : p < 0.001 ? p.toExponential(0) : p.toFixed(3);
}

export function renderFindings(findings: readonly Finding[], terminal: Terminal = standardOutput()): string {
  if (findings.length === 0) return 'No findings.';
  const rows = findings.map(({ severity, category, direction, summary, evidence }): Cell[] => [
    { text: severity, style: direction === 'better' ? 'green' : SEVERITY_STYLES[severity] },
    category,
    { text: formatPValue(evidence.p_value), style: 'dim' },
    direction === 'better' ? `${summary}, an improvement` : summary,
  ]);
  return renderTable(
    [{ title: 'Severity' }, { title: 'Category' }, { title: 'p', align: 'right' }, { title: 'Finding' }],
    rows,
    terminal,
  );
}
