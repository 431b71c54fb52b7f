import { DAY_MS } from '@agentdrift/contracts';
import { Database, deleteBatch, LeaseColumn, numberArray, textArray } from '@agentdrift/platform';
import { Injectable } from '@nestjs/common';
import { IsNull, Not } from 'typeorm';
import { OtlpTraceRow } from './otlp-trace.entity.js';

/** Where an OTLP trace's spans are. Each delivery adds one block, so the number of blocks is the trace's version. */
export interface OtlpTrace {
  traceId: string;
  blockIds: number[];
}

/** What a trace is still waiting for. */
export interface Wait {
  /** The start of its earliest step that lacks a root, in Unix microseconds. */
  openSince: number;
  seconds: number;
}

export interface Delivery {
  traceId: string;
  blockId: number;
  /** Applies if these are the trace's first spans; undefined if they are whole on their own. */
  wait: Wait | undefined;
}

/** How long after its first span a trace can take more. One that never falls idle is closed then. */
export const OTLP_TRACE_KEPT_MS = DAY_MS;

/** How long a replica has to close the traces that it claimed, before another may. */
const LEASE = new LeaseColumn('due_at', 30);

const TRACE = `replace(trace_id::text, '-', '') AS "traceId", block_ids::float8[] AS "blockIds"`;
const dueIn = (seconds: string): string => `now() + ${seconds} * interval '1 second'`;

const NO_WAIT = -1;
const waitArrays = (items: readonly { wait: Wait | undefined }[]): Buffer[] => [
  numberArray(items.map(({ wait }) => wait?.openSince ?? NO_WAIT)),
  numberArray(items.map(({ wait }) => wait?.seconds ?? NO_WAIT)),
];

const SENT = `sent AS (
  SELECT trace_id::uuid, block::bigint, nullif(open_since, ${NO_WAIT}) AS open_since_us,
    ${dueIn(`nullif(seconds, ${NO_WAIT})`)} AS due_at
  FROM unnest($2::text[], $3::float8[], $4::float8[], $5::float8[]) AS sent (trace_id, block, open_since, seconds))`;

// Both statements take their rows in the order of trace_id, so that overlapping batches cannot deadlock.
const APPEND = `
  WITH ${SENT}, written AS (
    INSERT INTO otlp_traces (project_id, trace_id, block_ids, open_since_us, due_at)
    SELECT $1, trace_id, ARRAY[block], open_since_us, due_at FROM sent ORDER BY trace_id
    ON CONFLICT (project_id, trace_id) DO UPDATE
    SET block_ids = otlp_traces.block_ids || excluded.block_ids,
      due_at = least(${dueIn('$6')}, otlp_traces.created_at + interval '${OTLP_TRACE_KEPT_MS} milliseconds')
    RETURNING *)
  SELECT ${TRACE}, open_since_us AS "openSince" FROM written WHERE cardinality(block_ids) > 1`;

const SETTLE = `
  WITH ${SENT}, unchanged AS (
    SELECT sent.* FROM otlp_traces JOIN sent USING (trace_id)
    WHERE project_id = $1 AND cardinality(block_ids) = sent.block ORDER BY trace_id FOR UPDATE OF otlp_traces)
  UPDATE otlp_traces SET open_since_us = unchanged.open_since_us, due_at = unchanged.due_at
  FROM unchanged WHERE project_id = $1 AND otlp_traces.trace_id = unchanged.trace_id`;

/** One narrow row for each OTLP trace of the last day, so that spans which arrive separately can be joined. */
@Injectable()
export class OtlpTraceRepository {
  constructor(private readonly database: Database) {}

  /** When the next trace that waits for spans will be closed, in Unix milliseconds; Infinity for none. */
  async nextDueAt(): Promise<number> {
    const next = await this.database.manager.findOne(OtlpTraceRow, {
      where: { due_at: Not(IsNull()) },
      order: { due_at: 'ASC' },
    });
    return next?.due_at?.getTime() ?? Infinity;
  }

  /** Records each delivery. Gives the traces that already had spans, which now come due after `timeoutSeconds`. */
  append(
    projectId: number,
    deliveries: readonly Delivery[],
    timeoutSeconds: number,
  ): Promise<(OtlpTrace & { openSince: number | null })[]> {
    return this.database.query(APPEND, [
      projectId,
      textArray(deliveries.map(({ traceId }) => traceId)),
      numberArray(deliveries.map(({ blockId }) => blockId)),
      ...waitArrays(deliveries),
      timeoutSeconds,
    ]);
  }

  /** Records what each trace now waits for, if anything; unless more of its spans have come meanwhile. */
  async settle(projectId: number, traces: readonly (OtlpTrace & { wait: Wait | undefined })[]): Promise<void> {
    if (traces.length === 0) return;
    await this.database.query(SETTLE, [
      projectId,
      textArray(traces.map(({ traceId }) => traceId)),
      numberArray(traces.map(({ blockIds }) => blockIds.length)),
      ...waitArrays(traces),
    ]);
  }

  /** Traces whose wait is over. They come due again unless they are settled. */
  claimDue(limit: number): Promise<(OtlpTrace & { projectId: number })[]> {
    return this.database.query(
      `WITH claimed AS (
         UPDATE otlp_traces SET ${LEASE.take} WHERE (project_id, trace_id) IN (
           SELECT project_id, trace_id FROM otlp_traces WHERE due_at <= now() ORDER BY due_at LIMIT $1 FOR UPDATE SKIP LOCKED)
         RETURNING *)
       SELECT ${TRACE}, project_id AS "projectId" FROM claimed`,
      [limit],
    );
  }

  /** Forgets some of the settled traces that began before the time, and says whether more may be left. */
  forgetBefore(time: Date): Promise<boolean> {
    return deleteBatch(
      this.database,
      this.database.getMetadata(OtlpTraceRow).tableName,
      'created_at < $1 AND due_at IS NULL',
      [time],
    );
  }

  /** The time from which blocks of spans are still needed, once the traces before `time` are forgotten. */
  async spansNeededFrom(time: Date): Promise<Date> {
    // A trace's first block is written a moment before its row.
    const [{ needed }] = await this.database.query<[{ needed: Date }]>(
      `SELECT least($1, min(created_at)) - interval '10 minutes' AS needed FROM otlp_traces WHERE due_at IS NOT NULL`,
      [time],
    );
    return needed;
  }
}
