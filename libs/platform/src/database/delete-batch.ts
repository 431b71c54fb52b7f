import type { Transaction } from './database.js';

/** Small enough that one statement takes some tens of milliseconds. */
export const ROWS_PER_DELETE = 2000;

/**
 * Deletes some of the rows that match, and says whether more may be left. By default it passes over locked rows, so that
 * it never waits for ingest, nor deadlocks with it.
 */
export async function deleteBatch(
  database: Pick<Transaction, 'query'>,
  table: string,
  where: string,
  parameters: unknown[],
  whenLocked: 'wait' | 'skip' = 'skip',
): Promise<boolean> {
  const [, deleted] = await database.query<[unknown, number]>(
    `DELETE FROM ${table} WHERE ctid = ANY(ARRAY(
       SELECT ctid FROM ${table} WHERE ${where} LIMIT ${ROWS_PER_DELETE} ${whenLocked === 'skip' ? 'FOR UPDATE SKIP LOCKED' : ''}))`,
    parameters,
  );
  return whenLocked === 'skip' ? deleted === ROWS_PER_DELETE : deleted > 0;
}

/** Deletes the rows that match, a batch at a time, apart from any that are locked. */
export async function deleteInBatches(
  database: Pick<Transaction, 'query'>,
  table: string,
  where: string,
  parameters: unknown[] = [],
): Promise<void> {
  while (await deleteBatch(database, table, where, parameters));
}
