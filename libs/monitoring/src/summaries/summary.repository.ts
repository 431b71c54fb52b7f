import { DAY_MS, HOUR_MS, LIMITS, MINUTE_MS, OTHER } from '@agentdrift/contracts';
import { addToStored, type Summary } from '@agentdrift/engine';
import { numberArray, textArray, type Transaction } from '@agentdrift/platform';
import { FINE_KEPT_MS, FINE_MS, floorTo } from '@agentdrift/runs';
import { Injectable } from '@nestjs/common';
import { Any } from 'typeorm';
import { type Cell, widen } from './cells.js';
import { SummaryRow } from './summary.entity.js';

const FIELDS_PER_DAY = 2 * LIMITS.versionFieldsPerTrace;

const PLACES = '$2::float8[], $3::text[], $4::float8[], $5::text[]';

const placeColumns = (cells: readonly Cell[]): Buffer[] => [
  numberArray(cells.map(({ width }) => width / MINUTE_MS)),
  textArray(cells.map(({ field }) => field)),
  numberArray(cells.map(({ bucket }) => bucket)),
  textArray(cells.map(({ value }) => value)),
];

/** The values that each field has had on each day. */
class DailyValues {
  private readonly days = new Map<number, Map<string, Set<string>>>();

  /**
   * The value to file under: its own while there is room, then `other`; undefined when there is no room for the field.
   * Erasure makes room, so runs that are taken out or revised must not claim it: they were filed under `other`.
   */
  valueToFile({ bucket, field, value }: Pick<Cell, 'bucket' | 'field' | 'value'>, addsRuns = true): string | undefined {
    const day = floorTo(bucket, DAY_MS);
    const fields = this.days.get(day) ?? new Map<string, Set<string>>();
    if (!fields.has(field) && fields.size >= FIELDS_PER_DAY) return undefined;
    const values = fields.get(field) ?? new Set<string>();
    this.days.set(day, fields.set(field, values));
    const isFull = values.size - Number(values.has(OTHER)) >= LIMITS.valuesPerFieldPerDay;
    const filed = values.has(value) || !(isFull || (!addsRuns && values.has(OTHER))) ? value : OTHER;
    values.add(filed);
    return filed;
  }
}

/** Writes summaries. The caller holds the agent's lock. */
@Injectable()
export class SummaryRepository {
  /** Adds cells of the finest width to the environment's summaries of every width. */
  async add(tx: Transaction, environmentId: number, fine: readonly Cell[], now: number): Promise<void> {
    if (fine.length === 0) return;
    const capped = await this.capValues(tx, environmentId, fine);
    const hours = widen(capped, HOUR_MS);
    const recent = capped.filter(({ bucket }) => bucket >= now - FINE_KEPT_MS);
    const cells = [...widen(recent, FINE_MS), ...hours, ...widen(hours, DAY_MS)];
    const places = placeColumns(cells);
    const stored = await tx.query<{ position: number; summary: string }[]>(
      `SELECT position, summary FROM unnest(${PLACES}) WITH ORDINALITY AS cell (width, field, bucket, value, position),
       LATERAL (SELECT summary FROM summaries WHERE (environment_id, width_minutes, field, bucket_ms, value) =
         ($1, cell.width::integer, cell.field, cell.bucket::bigint, cell.value) LIMIT 1) AS stored`,
      [environmentId, ...places],
    );
    for (const { position, summary } of stored) {
      const cell = cells[position - 1]!;
      cell.summary = addToStored(JSON.parse(summary) as Summary, cell.summary);
    }
    await tx.query(
      `INSERT INTO summaries (environment_id, width_minutes, field, bucket_ms, value, runs, first_ms, last_ms, summary)
       SELECT $1, * FROM unnest(${PLACES}, $6::float8[], $7::float8[], $8::float8[], $9::text[])
       ON CONFLICT (environment_id, width_minutes, field, bucket_ms, value) DO UPDATE SET
         runs = excluded.runs, summary = excluded.summary, written_at = now(),
         first_ms = least(summaries.first_ms, excluded.first_ms), last_ms = greatest(summaries.last_ms, excluded.last_ms)`,
      [
        environmentId,
        ...places,
        numberArray(cells.map(({ summary }) => summary.runs)),
        numberArray(cells.map(({ first }) => first)),
        numberArray(cells.map(({ last }) => last)),
        textArray(cells.map(({ summary }) => JSON.stringify(summary))),
      ],
    );
  }

  private async capValues(tx: Transaction, environmentId: number, cells: readonly Cell[]): Promise<Cell[]> {
    const days = [...new Set(cells.map(({ bucket }) => floorTo(bucket, DAY_MS)))];
    const known = await tx.find(SummaryRow, {
      select: { environment_id: true, width_minutes: true, field: true, bucket_ms: true, value: true },
      where: { environment_id: environmentId, width_minutes: DAY_MS / MINUTE_MS, bucket_ms: Any(days) },
    });
    const daily = new DailyValues();
    for (const { bucket_ms, field, value } of known) daily.valueToFile({ bucket: bucket_ms, field, value });
    return cells.flatMap((cell) => {
      const value = daily.valueToFile(cell, cell.summary.runs > 0);
      return value === undefined ? [] : [{ ...cell, value }];
    });
  }
}
