import type { AuditEntry } from '@agentdrift/contracts';
import { stringify } from 'csv-stringify/sync';

const COLUMNS = ['id', 'at', 'project', 'actor', 'kind', 'action', 'summary', 'target', 'details', 'confirmed'];

/** The byte-order mark makes Excel read UTF-8. A cell that a spreadsheet would run as a formula gets a leading `'`. */
export const auditCsv = (entries: AuditEntry[], isFirstPage: boolean): string =>
  stringify(entries, {
    columns: COLUMNS,
    header: isFirstPage,
    bom: isFirstPage,
    record_delimiter: 'windows',
    quoted_string: true,
    escape_formulas: true,
    cast: { boolean: String },
  });
