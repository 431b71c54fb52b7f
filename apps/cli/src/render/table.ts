import { paint, printable, standardOutput, type Style, type Terminal, widthOf, wrap } from './terminal.js';

export type Cell = string | { text: string; style?: Style };

export interface Column {
  title: string;
  align?: 'right';
}

const GAP = '  ';
const NARROWEST_WRAPPED = 24;

/** Lines of aligned columns. Cells may hold users' text. If the last column is text, it wraps to fit the terminal. */
export function renderTable(
  columns: readonly Column[],
  rows: readonly (readonly Cell[])[],
  terminal: Terminal = standardOutput(),
): string {
  const header = columns.map(({ title }): Cell => ({ text: title, style: 'dim' }));
  const cells = [header, ...rows].map((row) =>
    columns.map((_, at) => {
      const cell = row[at] ?? '';
      const { text, style } = typeof cell === 'string' ? { text: cell, style: undefined } : cell;
      return { text: printable(text), style };
    }),
  );
  const widths = columns.map((_, at) => cells.reduce((widest, row) => Math.max(widest, widthOf(row[at]!.text)), 0));
  const indent = widths.slice(0, -1).reduce((total, width) => total + width + GAP.length, 0);
  const room = Math.max(NARROWEST_WRAPPED, terminal.columns - indent);

  function fit({ text, style }: { text: string; style?: Style }, at: number): string {
    const padding = ' '.repeat(widths[at]! - widthOf(text));
    if (columns[at]!.align === 'right') return padding + paint(text, style, terminal);
    if (at < columns.length - 1) return paint(text, style, terminal) + padding;
    return wrap(text, room)
      .map((line) => paint(line, style, terminal))
      .join(`\n${' '.repeat(indent)}`);
  }
  return cells.map((row) => row.map(fit).join(GAP).trimEnd()).join('\n');
}
