import { DAY_MS, MINUTE_MS } from '@agentdrift/contracts';
import { addSummary, emptySummary, type Summary } from '@agentdrift/engine';
import { Database, type Transaction } from '@agentdrift/platform';
import {
  type Agent,
  ArrivalRepository,
  type BucketSpan,
  ceilTo,
  coveringSpans,
  type EnvironmentRef,
  floorTo,
  type TimeRange,
} from '@agentdrift/runs';
import { Injectable } from '@nestjs/common';
import { type Cell, type CellChange, cellChanges, cellOf, TOTAL, widen } from './cells.js';

/** Which of an agent's runs to read. With no label, all of them. */
export interface Traffic {
  agent: Pick<Agent, 'id'>;
  environments: readonly EnvironmentRef[];
  label?: { field: string; value: string };
}

export interface SeenValue {
  field: string;
  value: string;
  runs: number;
  first: number;
  last: number;
}

interface ValuePair {
  field: string;
  a: string;
  b: string;
}

type WaitingCell = CellChange & { environmentId: number };

const sumOf = (cells: readonly Cell[]): Summary =>
  cells.reduce((sum, { summary }) => addSummary(sum, summary), emptySummary());

/** SQL for the part of a stored summary to read. Its tables of names can be large, so what is not needed is left empty. */
const DETAILS = {
  whole: 'summary',
  signals: `json_build_object('runs', runs, 'signals', summary::json -> 'signals')::text`,
  runs: `json_build_object('runs', runs)::text`,
};
type Detail = keyof typeof DETAILS;

/** Reads summaries together with the runs that are waiting to join them, so an answer includes every stored run. */
@Injectable()
export class SummaryReader {
  constructor(
    private readonly database: Database,
    private readonly arrivals: ArrivalRepository,
  ) {}

  /** The range is widened to whole buckets; see `coveringSpans`. */
  async total(traffic: Traffic, range: TimeRange, tx?: Transaction): Promise<Summary> {
    return sumOf(await this.snapshot(tx, (view) => this.cells(view, traffic, coveringSpans(range, Date.now()))));
  }

  /** The totals of two values of a field, as of one moment. */
  pair(traffic: Omit<Traffic, 'label'>, { field, a, b }: ValuePair, range: TimeRange): Promise<[Summary, Summary]> {
    const spans = coveringSpans(range, Date.now());
    return this.snapshot(undefined, async (view) => {
      const waiting = await this.waiting(view, traffic);
      const totalOf = async (value: string): Promise<Summary> =>
        sumOf(await this.cells(view, { ...traffic, label: { field, value } }, spans, 'whole', waiting));
      return [await totalOf(a), await totalOf(b)];
    });
  }

  /** One summary for each bucket of the given width that has anything in it, oldest first. */
  async series(traffic: Traffic, { from, to }: TimeRange, width: number, detail: Detail = 'whole'): Promise<Cell[]> {
    const span = { from: floorTo(from, width), to: ceilTo(to, width), width };
    const cells = await this.snapshot(undefined, (view) => this.cells(view, traffic, [span], detail));
    const distinct = new Set(cells.map(({ width, bucket }) => (width === span.width ? bucket : NaN)));
    const merged = distinct.size === cells.length && !distinct.has(NaN) ? cells : widen(cells, width);
    return merged.sort((a, b) => a.bucket - b.bucket);
  }

  /** Every value of every field, `environment` among them. */
  async values(traffic: Omit<Traffic, 'label'>): Promise<SeenValue[]> {
    const names = new Map(traffic.environments.map(({ id, name }) => [id, name]));
    const parts = await this.snapshot(undefined, async (view) => [
      ...(await view.query<(SeenValue & { environmentId: number })[]>(
        `SELECT environment_id AS "environmentId", field, value, sum(runs)::bigint AS runs, min(first_ms) AS first, max(last_ms) AS last
         FROM summaries WHERE environment_id = ANY($1) AND width_minutes = $2 GROUP BY 1, 2, 3`,
        [[...names.keys()], DAY_MS / MINUTE_MS],
      )),
      ...(await this.waiting(view, traffic)),
    ]);
    const seen = new Map<string, SeenValue>();
    for (const { environmentId, runs, first, last, ...label } of parts) {
      const { field, value } =
        label.field === TOTAL ? { field: 'environment', value: names.get(environmentId)! } : label;
      const sum = seen.get(`${field}\0${value}`) ?? { runs: 0, first, last };
      seen.set(`${field}\0${value}`, {
        field,
        value,
        runs: sum.runs + runs,
        first: Math.min(sum.first, first),
        last: Math.max(sum.last, last),
      });
    }
    return [...seen.values()].filter(({ runs }) => runs > 0).sort((a, b) => a.first - b.first);
  }

  /** A look moves runs from the arrivals to the summaries, so both must be read as of one moment, or under the agent's lock. */
  private snapshot<T>(locked: Transaction | undefined, read: (view: Transaction) => Promise<T>): Promise<T> {
    return locked ? read(locked) : this.database.transaction('REPEATABLE READ', read);
  }

  private async waiting(view: Transaction, { agent, environments }: Traffic): Promise<WaitingCell[]> {
    const arrivals = await this.arrivals.peek(view, agent.id, environments);
    return environments.flatMap(({ id }, i) =>
      Array.from(cellChanges(arrivals[i]!), (cell) => ({ ...cell, environmentId: id })),
    );
  }

  private async cells(
    view: Transaction,
    traffic: Traffic,
    spans: readonly BucketSpan[],
    detail: Detail = 'whole',
    peeked?: readonly WaitingCell[],
  ): Promise<Cell[]> {
    if (traffic.label?.field === 'environment') {
      const environments = traffic.environments.filter(({ name }) => name === traffic.label!.value);
      return this.cells(view, { agent: traffic.agent, environments }, spans, detail, peeked);
    }
    const { field, value } = traffic.label ?? { field: TOTAL, value: TOTAL };
    const environmentIds = traffic.environments.map(({ id }) => id);
    const stored = await view.query<(Omit<Cell, 'summary'> & { summary: string })[]>(
      `SELECT span.width, bucket_ms AS bucket, field, value, first_ms AS first, last_ms AS last,
         ${DETAILS[detail]} AS summary
       FROM unnest($1::integer[]) AS environment (id), json_to_recordset($4) AS span (width integer, "from" bigint, "to" bigint),
       LATERAL (SELECT * FROM summaries
         WHERE environment_id = environment.id AND width_minutes = span.width / ${MINUTE_MS} AND field = $2 AND value = $3
           AND bucket_ms >= span."from" AND bucket_ms < span."to" OFFSET 0) AS cell`,
      [environmentIds, field, value, JSON.stringify(spans)],
    );
    const waiting = (peeked ?? (await this.waiting(view, traffic))).filter(
      (cell) =>
        environmentIds.includes(cell.environmentId) &&
        cell.field === field &&
        cell.value === value &&
        spans.some(({ from, to }) => cell.bucket >= from && cell.bucket < to),
    );
    const parsed = stored.map((row) => ({
      ...row,
      summary: { ...emptySummary(), ...(JSON.parse(row.summary) as Partial<Summary>) },
    }));
    return [...parsed, ...waiting.map(cellOf)];
  }
}
