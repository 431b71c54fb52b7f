import { MINUTE_MS } from '@agentdrift/contracts';
import type { Transaction } from '@agentdrift/platform';
import { PAGE_BYTES, type PagedQuery } from '../run-store.js';
import { microseconds } from '../stored-fingerprint.js';
import { addingTo, queryConditions } from './run-conditions.js';
import { COLUMNS, type SelectedRow } from './run-rows.js';

const WINDOW = { firstMs: MINUTE_MS, mostGrowth: 16 };

/** The next matching rows, of those that start within `windowMs` of the first. */
function nextRows(tx: Transaction, query: PagedQuery, windowMs: number): Promise<SelectedRow[]> {
  const parameters: unknown[] = [query.environments.map(({ id }) => id), microseconds(windowMs), query.limit];
  const matching = queryConditions({ ...query, order: 'oldest' }, addingTo(parameters));
  const where = ['environment_id = environment.id', ...matching].join(' AND ');
  const ofEach = (rest: string): string =>
    `unnest($1::integer[]) AS environment (id), LATERAL (SELECT * FROM runs WHERE ${where} ${rest}) AS runs`;
  const first = 'ORDER BY started_us, run_id LIMIT $3';
  return tx.query(
    `WITH window_end AS MATERIALIZED (SELECT min(started_us) + $2 AS us FROM ${ofEach('ORDER BY started_us LIMIT 1')}),
     page AS (SELECT runs.* FROM ${ofEach(`AND started_us < (SELECT us FROM window_end) ${first}`)} ${first})
     SELECT ${COLUMNS}
     FROM (SELECT *, sum(bytes) OVER (ORDER BY started_us, run_id) - bytes AS bytes_before FROM page) AS runs
     WHERE bytes_before < ${PAGE_BYTES} ORDER BY started_us, run_id`,
    parameters,
  );
}

/**
 * Every row that the query matches, oldest first. Each page is sorted from a window of time that should just fill it,
 * rather than from a page's worth of each environment, so any number of environments can be read together.
 */
export async function* pagedRows(tx: Transaction, query: PagedQuery): AsyncGenerator<SelectedRow[]> {
  let { after } = query;
  for (let windowMs = WINDOW.firstMs; ;) {
    const page = await nextRows(tx, { ...query, after }, windowMs);
    const last = page.at(-1);
    if (!last) return;
    after = { run_id: last.run_id, started_at: last.started_us / 1000 };
    const isFull = page.length === query.limit || page.reduce((sum, { bytes }) => sum + bytes, 0) >= PAGE_BYTES;
    if (isFull) windowMs = (last.started_us - page[0]!.started_us) / 1000 + 1;
    else windowMs *= Math.min(WINDOW.mostGrowth, query.limit / page.length);
    yield page;
  }
}
