import { type ReactNode, useState } from 'react';
import { counted } from '../format.js';

export interface Column<Row> {
  title: string;
  cell: (row: Row) => ReactNode;
  /** Only `label` and the wider `prose` wrap. `actions` hides the title. */
  kind?: 'number' | 'label' | 'prose' | 'actions';
  /** Left out on a phone. */
  desktop?: boolean;
}

interface TableProps<Row> {
  label: string;
  rows: readonly Row[];
  columns: (Column<Row> | false)[];
  /** Needed when a row holds a dialog and rows come and go. */
  rowKey?: (row: Row) => string | number;
  empty?: ReactNode;
  /** The rest wait behind a button. */
  firstRows?: number;
}

export function Table<Row>({ label, rows, columns, rowKey, empty, firstRows = Infinity }: TableProps<Row>): ReactNode {
  const [whole, setWhole] = useState(false);
  if (rows.length === 0) return empty;
  const present = columns.filter((column) => column !== false);
  const classOf = ({ kind, desktop }: Column<Row>): string => `${kind ?? ''} ${desktop ? 'desktop' : ''}`;
  return (
    <>
      <div className="scroll" tabIndex={0} role="group" aria-label={label}>
        <table>
          <thead>
            <tr>
              {present.map((column, at) => (
                <th key={at} className={classOf(column)}>
                  <span className={column.kind === 'actions' ? 'unseen' : undefined}>{column.title}</span>
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {(whole ? rows : rows.slice(0, firstRows)).map((row, index) => (
              <tr key={rowKey?.(row) ?? index}>
                {present.map((column, at) => (
                  <td key={at} className={classOf(column)}>
                    {column.kind === 'actions' ? <div className="row">{column.cell(row)}</div> : column.cell(row)}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {!whole && rows.length > firstRows && (
        <More onClick={() => setWhole(true)}>Show {counted(rows.length - firstRows, 'more row')}</More>
      )}
    </>
  );
}

export function More({ onClick, children }: { onClick: () => unknown; children: ReactNode }): ReactNode {
  return (
    <footer>
      <button type="button" className="button quiet" onClick={onClick}>
        {children}
      </button>
    </footer>
  );
}
