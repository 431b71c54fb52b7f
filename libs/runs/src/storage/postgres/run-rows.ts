import type { Fingerprint } from '@agentdrift/contracts';
import { numberArray, textArray } from '@agentdrift/platform';
import type { EnvironmentRef } from '../../agents/environment.entity.js';
import type { StoredRun } from '../run-store.js';
import { FINGERPRINT_FIELDS, fingerprintFrom, microseconds } from '../stored-fingerprint.js';
import type { RunRow } from './run.entity.js';

/** The fields that are in a column, or in the row of the run's environment or agent. */
const OUTSIDE_DETAILS = new Set<keyof Fingerprint>([
  'run_id',
  'agent',
  'environment',
  'started_at',
  'status',
  'conversation_id',
  'user_id',
  'versions',
  'metadata',
  'tools',
]);
const DETAIL_FIELDS = FINGERPRINT_FIELDS.filter((field) => !OUTSIDE_DETAILS.has(field));

/** The type of each column that a write sets. */
const TYPES = {
  run_id: 'text',
  environment_id: 'integer',
  started_us: 'bigint',
  stated_us: 'bigint',
  block_id: 'bigint',
  revision: 'integer',
  counted: 'boolean',
  segment_by: 'text',
  status: 'text',
  conversation_id: 'text',
  user_id: 'text',
  versions: 'json',
  metadata: 'json',
  tools: 'jsonb',
  details: 'json',
  bytes: 'integer',
} satisfies Partial<Record<keyof RunRow, string>>;

type Written = keyof typeof TYPES;
export type SelectedRow = Pick<RunRow, Written>;

const NAMES = Object.keys(TYPES) as Written[];
export const COLUMNS = NAMES.join(', ');

const isNumeric = (name: Written): boolean => TYPES[name] === 'integer' || TYPES[name] === 'bigint';

/** A query for the runs that {@link columnArrays} gave, as the parameters from `$2` on. */
export const SENT_RUNS = `
  SELECT ${NAMES.map((name) => `${name}::${TYPES[name]}`).join(', ')}
  FROM unnest(${NAMES.map((name, at) => `$${at + 2}::${isNumeric(name) ? 'float8' : 'text'}[]`).join(', ')})
    AS sent (${COLUMNS})`;

function detailsOf(fingerprint: Fingerprint): Record<string, unknown> {
  const details: Record<string, unknown> = {};
  for (const field of DETAIL_FIELDS) if (fingerprint[field] !== null) details[field] = fingerprint[field];
  return details;
}

function valuesOf(run: StoredRun): Record<Written, string | number | null> {
  const { fingerprint } = run;
  const versions = JSON.stringify(fingerprint.versions);
  const metadata = JSON.stringify(fingerprint.metadata);
  const tools = JSON.stringify(fingerprint.tools);
  const details = JSON.stringify(detailsOf(fingerprint));
  return {
    run_id: fingerprint.run_id,
    environment_id: run.environmentId,
    started_us: microseconds(fingerprint.started_at),
    stated_us: run.statedStart === null ? null : microseconds(run.statedStart),
    block_id: run.block_id,
    revision: run.revision,
    counted: String(run.counted),
    segment_by: run.segmentBy,
    status: fingerprint.status,
    conversation_id: fingerprint.conversation_id,
    user_id: fingerprint.user_id,
    versions,
    metadata,
    tools,
    details,
    bytes: [versions, metadata, tools, details].reduce((sum, json) => sum + Buffer.byteLength(json), 0),
  };
}

/** One binary array for each column. */
export function columnArrays(runs: readonly StoredRun[]): Buffer[] {
  const rows = runs.map(valuesOf);
  return NAMES.map((name) => {
    const values = rows.map((row) => row[name]);
    return isNumeric(name) ? numberArray(values as (number | null)[]) : textArray(values as (string | null)[]);
  });
}

export function runOf(row: SelectedRow, environment: Omit<EnvironmentRef, 'id'>): StoredRun {
  return {
    fingerprint: fingerprintFrom(row.details, {
      run_id: row.run_id,
      agent: environment.agent,
      environment: environment.name,
      started_at: row.started_us / 1000,
      status: row.status,
      conversation_id: row.conversation_id,
      user_id: row.user_id,
      versions: row.versions,
      metadata: row.metadata,
      tools: row.tools,
    }),
    block_id: row.block_id,
    revision: row.revision,
    counted: row.counted,
    environmentId: row.environment_id,
    statedStart: row.stated_us === null ? null : row.stated_us / 1000,
    segmentBy: row.segment_by,
  };
}
