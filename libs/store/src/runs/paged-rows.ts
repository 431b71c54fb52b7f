import { MINUTE_MS } from '@agentdrift/contracts';
import type { Transaction } from '../database.js';
import { microseconds } from './packed-fingerprint.js';
import { conditions, type RunPosition, type RunQuery } from './run-query.js';

export type PagedQuery = Omit<RunQuery, 'order' | 'offset'>;

const STRETCH = { firstMs: MINUTE_MS, mostGrowth: 16 };

function nextRows<Row>(tx: Transaction, columns: string, query: PagedQuery, stretchMs: number): Promise<Row[]> {
  const parameters: unknown[] = [query.environments.map(({ id }) => id), microseconds(stretchMs), query.limit];
  const matching = conditions({ ...query, order: 'oldest' }, (value) => `$${parameters.push(value)}`);
  const where = ['environment_id = environment.id', ...matching].join(' AND ');
  const ofEach = (rest: string): string =>
    `unnest($1::integer[]) AS environment (id), LATERAL (SELECT * FROM runs WHERE ${where} ${rest}) AS runs`;
  const first = 'ORDER BY started_us, run_id LIMIT $3';
  return tx.query(
    `WITH stretch AS MATERIALIZED (SELECT min(started_us) + $2 AS until FROM ${ofEach('ORDER BY started_us LIMIT 1')})
     SELECT run_id, to_json(started_us * 0.001) AS started_at, ${columns}
     FROM ${ofEach(`AND started_us < (SELECT until FROM stretch) ${first}`)} ${first}`,
    parameters,
  );
}

/**
 * These columns of every run that the query matches, oldest first. Each page is sorted from a stretch of time that
 * should just fill it, so any number of environments can be read together.
 */
export async function* pagedRows<Row>(
  tx: Transaction,
  columns: string,
  query: PagedQuery,
): AsyncGenerator<(Row & RunPosition)[]> {
  let { after } = query;
  for (let stretchMs = STRETCH.firstMs; ;) {
    const page = await nextRows<Row & RunPosition>(tx, columns, { ...query, after }, stretchMs);
    if (page.length === 0) return;
    after = page.at(-1)!;
    if (page.length === query.limit) stretchMs = after.started_at - page[0]!.started_at + 1;
    else stretchMs *= Math.min(STRETCH.mostGrowth, query.limit / page.length);
    yield page;
  }
}
