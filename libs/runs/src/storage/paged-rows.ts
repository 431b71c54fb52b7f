import { MINUTE_MS } from '@agentdrift/contracts';
import type { Transaction } from '@agentdrift/platform';
import { microseconds } from './packed-fingerprint.js';
import { conditions, type RunPosition, type RunQuery } from './run-query.js';

export type PagedQuery = Omit<RunQuery, 'order' | 'offset'>;

const STRETCH = { firstMs: MINUTE_MS, mostGrowth: 16 };

/** A page ends with the run whose stored fingerprint reaches this size, however few runs it has. */
export const PAGE_BYTES = 4 * 2 ** 20;

/** `fills_page` marks that run. */
type Paged<Row> = Row & RunPosition & { fills_page?: boolean };

function nextRows<Row>(tx: Transaction, columns: string, query: PagedQuery, stretchMs: number): Promise<Paged<Row>[]> {
  const parameters: unknown[] = [query.environments.map(({ id }) => id), microseconds(stretchMs), query.limit];
  const matching = conditions({ ...query, order: 'oldest' }, (value) => `$${parameters.push(value)}`);
  const where = ['environment_id = environment.id', ...matching].join(' AND ');
  const ofEach = (rest: string): string =>
    `unnest($1::integer[]) AS environment (id), LATERAL (SELECT * FROM runs WHERE ${where} ${rest}) AS runs`;
  const first = 'ORDER BY started_us, run_id LIMIT $3';
  return tx.query(
    `WITH stretch AS MATERIALIZED (SELECT min(started_us) + $2 AS until FROM ${ofEach('ORDER BY started_us LIMIT 1')}),
     page AS (SELECT runs.* FROM ${ofEach(`AND started_us < (SELECT until FROM stretch) ${first}`)} ${first})
     SELECT run_id, to_json(started_us * 0.001) AS started_at, bytes >= ${PAGE_BYTES} AS fills_page, ${columns}
     FROM (SELECT *, sum(octet_length(fingerprint)) OVER (ORDER BY started_us, run_id) AS bytes FROM page) AS runs
     WHERE bytes - octet_length(fingerprint) < ${PAGE_BYTES} ORDER BY started_us, run_id`,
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
    const page = await nextRows<Row>(tx, columns, { ...query, after }, stretchMs);
    if (page.length === 0) return;
    const last = page.at(-1)!;
    after = last;
    if (page.length === query.limit || last.fills_page) stretchMs = after.started_at - page[0]!.started_at + 1;
    else stretchMs *= Math.min(STRETCH.mostGrowth, query.limit / page.length);
    for (const row of page) delete row.fills_page;
    yield page;
  }
}
