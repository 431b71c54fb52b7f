import type { MappedSpan } from '@agentdrift/contracts';
import type { JsonRecord } from '../json-records.js';
import { assembleTrace, groupByTrace } from './assemble.js';
import { decodeOtlpJson, isOtlpJson } from './decode-json.js';
import { mapSpans } from './map-spans.js';
import { OtlpError } from './otlp-span.js';

const TRACES_PER_BATCH = 500;

/** The OTLP exports in a file. A trace's spans can be anywhere in it, so its runs are built when the file ends. */
export class FileSpans {
  private readonly traces = new Map<string, MappedSpan[]>();
  private readonly firstLines = new Map<string, number>();
  private readonly scores = new Map<string, number>();

  /** Keeps the OTLP records, and gives back the others along with any problems. */
  sift(records: JsonRecord[]): JsonRecord[] {
    return records.flatMap((record) =>
      record.problem === undefined && isOtlpJson(record.value) ? this.keep(record.value, record.line) : record,
    );
  }

  *runs(): Generator<JsonRecord[]> {
    let batch: JsonRecord[] = [];
    for (const [traceId, spans] of this.traces) {
      this.traces.delete(traceId);
      for (const run of assembleTrace(spans).runs) {
        run.eval_score = this.scores.get(run.run_id as string) ?? run.eval_score;
        batch.push({ line: this.firstLines.get(traceId)!, value: run });
      }
      if (batch.length < TRACES_PER_BATCH) continue;
      yield batch;
      batch = [];
    }
    if (batch.length > 0) yield batch;
  }

  private keep(value: unknown, line: number): JsonRecord[] {
    try {
      const { spans, scores, rejected } = mapSpans(decodeOtlpJson(value));
      groupByTrace(spans, this.traces);
      for (const { trace_id } of spans) if (!this.firstLines.has(trace_id)) this.firstLines.set(trace_id, line);
      for (const { run_id, score } of scores) this.scores.set(run_id, score);
      return rejected.map((reason) => ({ line, problem: `OTLP span: ${reason}` }));
    } catch (error) {
      if (error instanceof OtlpError) return [{ line, problem: `OTLP export: ${error.message}` }];
      throw error;
    }
  }
}
