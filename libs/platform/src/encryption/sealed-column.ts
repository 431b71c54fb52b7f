import type { Binding } from './keyring.js';

/** A column whose values `Keyring` has encrypted. */
export interface SealedColumn {
  table: string;
  column: string;
  /** The columns of the table's primary key. */
  key: readonly string[];
  /** An SQL expression for the id of the project that a row's value is bound to. */
  project: string;
  purpose: string;
}

/** A key rotation goes through these in order and stores the names of those it has finished, so a name must not change. */
export type SealedColumns = Readonly<Record<string, SealedColumn>>;

export const sealedColumn = (
  column: Pick<SealedColumn, 'table' | 'purpose'> & Partial<SealedColumn>,
): SealedColumn => ({
  column: 'body',
  key: ['id'],
  project: 'project_id',
  ...column,
});

export const bindingOf = ({ purpose }: SealedColumn, projectId: number): Binding => ({ projectId, purpose });
