import { ID_FIELDS, storedPair } from '@agentdrift/contracts';
import type { RunFilter, RunQuery } from '../run-store.js';
import { microseconds } from '../stored-fingerprint.js';

/** Adds a value to a statement's parameters, and gives its placeholder. */
export type AddParameter = (value: unknown) => string;

export const addingTo =
  (parameters: unknown[]): AddParameter =>
  (value) =>
    `$${parameters.push(value)}`;

/**
 * Postgres expects few runs to meet a plain comparison, and so reads and sorts all of an environment's. Wrapped like
 * this, it walks the index in order and stops at the limit.
 */
const unestimated = (condition: string): string => `coalesce(${condition}, false)`;

/** The SQL conditions on `runs` that together make the filter. */
export function filterConditions(filter: RunFilter, parameter: AddParameter): string[] {
  const { hash = (text) => text } = filter;
  const has = (column: 'versions' | 'metadata', [key, value]: [string, string]): string =>
    `${column} ->> ${parameter(key)}::text = ${parameter(value)}`;
  return [
    filter.from !== undefined && `started_us >= ${parameter(microseconds(filter.from))}`,
    filter.to !== undefined && `started_us < ${parameter(microseconds(filter.to))}`,
    filter.countedOnly && 'counted',
    filter.status && unestimated(`status = ${parameter(filter.status)}`),
    // The predicate of the index `runs_failed`.
    filter.status && filter.status !== 'success' && `status <> 'success'`,
    filter.tool !== undefined && unestimated(`tools @> ${parameter(JSON.stringify([[filter.tool]]))}`),
    ...Object.entries(filter.versions ?? {}).map((pair) => unestimated(has('versions', pair))),
    ...ID_FIELDS.map((field) => {
      const id = filter[field];
      return id !== undefined && unestimated(`${field} IN (${parameter(id)}, ${parameter(hash(id))})`);
    }),
    ...Object.entries(filter.metadata ?? {}).map((sent) => {
      const stored = storedPair(...sent, hash);
      const forms = stored[0] === sent[0] && stored[1] === sent[1] ? [sent] : [sent, stored];
      return unestimated(forms.map((pair) => has('metadata', pair)).join(' OR '));
    }),
  ].filter((condition) => typeof condition === 'string');
}

/** The conditions for all of a query but its environments. */
export function queryConditions(query: RunQuery, parameter: AddParameter): string[] {
  const conditions = filterConditions(query, parameter);
  if (!query.after) return conditions;
  const beyond = query.order === 'newest' ? '<' : '>';
  const afterUs = parameter(microseconds(query.after.started_at));
  return [
    // The index has no `run_id`, so it needs a bound on the start alone.
    `started_us ${beyond}= ${afterUs}`,
    `(started_us, run_id) ${beyond} (${afterUs}, ${parameter(query.after.run_id)})`,
    ...conditions,
  ];
}
