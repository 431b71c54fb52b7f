import {
  type Fingerprint,
  type Hash,
  ID_FIELDS,
  ID_KEYS,
  type IdField,
  type Status,
  STATUSES,
  storedPair,
} from '@agentdrift/contracts';
import type { EnvironmentRef } from '../agents/environment.entity.js';
import { microseconds, POSITION } from './packed-fingerprint.js';

export type RunPosition = Pick<Fingerprint, 'started_at' | 'run_id'>;

export interface RunQuery {
  environments: readonly EnvironmentRef[];
  order: 'newest' | 'oldest';
  limit: number;
  offset?: number;
  /** Only runs that come after this one in the chosen order. */
  after?: RunPosition;
  /** Unix milliseconds: from inclusive, to exclusive. */
  from?: number;
  to?: number;
  countedOnly?: boolean;
  status?: Status;
  tool?: string;
  versions?: Record<string, string>;
  metadata?: Record<string, string>;
  conversation_id?: string;
  user_id?: string;
  /** The project's. With it, metadata and ids are also found where they are stored as hashes. */
  hash?: Hash;
}

export type RunFilter = Omit<RunQuery, 'environments' | 'limit'>;

/** The predicate of the index `runs_failed`. A late score has Postgres write a fingerprint again, with spaces. */
const MAY_HAVE_FAILED = `strpos(fingerprint, '},1,[') + strpos(fingerprint, '}, 1, [') +
  strpos(fingerprint, '},2,[') + strpos(fingerprint, '}, 2, [') > 0`;

/** A row from before runs had fields for their ids holds them only in its metadata. */
function idSql(field: IdField): string {
  const inMetadata = ID_KEYS[field].map(
    ({ source }) =>
      `(SELECT value FROM json_each_text(fingerprint::json -> ${POSITION.metadata}) WHERE key ~* '${source}' AND value <> '' LIMIT 1)`,
  );
  return `coalesce(fingerprint::json ->> ${POSITION[field]}, ${inMetadata.join(', ')})`;
}

/** SQL for all but the environments. `parameter` takes a value, and gives its placeholder. */
export function conditions(query: RunFilter, parameter: (value: unknown) => string): string[] {
  const beyond = query.order === 'newest' ? '<' : '>';
  // Without the coalesce, the planner expects few runs to match, and reads and sorts them all.
  const holds = (field: keyof typeof POSITION, value: unknown): string =>
    `coalesce(fingerprint::jsonb -> ${POSITION[field]} @> ${parameter(JSON.stringify(value))}, false)`;
  // Searching the text is several times quicker than parsing it.
  const names = (field: keyof typeof POSITION, value: unknown, name: string): string =>
    `CASE WHEN strpos(fingerprint, ${parameter(JSON.stringify(name))}) > 0 THEN ${holds(field, value)} END`;
  const { hash = (text) => text } = query;
  const hasId = (field: IdField, id: string): string =>
    `CASE WHEN strpos(fingerprint, ${parameter(JSON.stringify(id))}) > 0 THEN ${idSql(field)} = ${parameter(id)} END`;
  const hasMetadata = ([key, value]: [string, string]): string => names('metadata', { [key]: value }, value);
  const afterUs = query.after && parameter(microseconds(query.after.started_at));
  return [
    query.after && `started_us ${beyond}= ${afterUs}`,
    query.after && `(started_us, run_id) ${beyond} (${afterUs}, ${parameter(query.after.run_id)})`,
    query.from !== undefined && `started_us >= ${parameter(microseconds(query.from))}`,
    query.to !== undefined && `started_us < ${parameter(microseconds(query.to))}`,
    query.countedOnly && 'counted',
    query.status && holds('status', STATUSES.indexOf(query.status)),
    query.status && query.status !== 'success' && MAY_HAVE_FAILED,
    query.tool !== undefined && names('tools', [query.tool], query.tool),
    ...Object.entries(query.versions ?? {}).map(([key, value]) => names('versions', { [key]: value }, value)),
    ...ID_FIELDS.map((field) => {
      const id = query[field];
      return id !== undefined && `(${hasId(field, id)} OR ${hasId(field, hash(id))})`;
    }),
    ...Object.entries(query.metadata ?? {}).map((sent) => {
      const stored = storedPair(...sent, hash);
      const isSame = stored[0] === sent[0] && stored[1] === sent[1];
      return isSame ? hasMetadata(sent) : `(${hasMetadata(sent)} OR ${hasMetadata(stored)})`;
    }),
  ].filter((condition) => typeof condition === 'string');
}
