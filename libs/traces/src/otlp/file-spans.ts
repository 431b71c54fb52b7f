import type { MappedSpan } from '@agentdrift/contracts';
import type { JsonRecord } from '../json-records.js';
import { assembleTrace, groupByTrace } from './assemble.js';
import { decodeOtlpJson, isOtlpJson } from './decode-json.js';
import { mapSpans } from './map-spans.js';
import { OtlpError } from './otlp-span.js';

const TRACES_PER_BATCH = 500;

/**
 * The OTLP exports in one file, or in several that follow each other. A trace's spans can be anywhere in a file and go
 * on in the next, as when the Collector rotates its files, so its runs are built only once nothing more is expected.
 */
export class FileSpans {
  private readonly traces = new Map<string, MappedSpan[]>();
  private readonly firstSeen = new Map<string, Pick<JsonRecord, 'file' | 'line'>>();
  private readonly inThisFile = new Set<string>();
  private readonly scores = new Map<string, number>();
  private file: string | undefined;

  /** Whether the file that was read last has spans whose runs are still to come. */
  get awaitsNextFile(): boolean {
    return this.inThisFile.size > 0;
  }

  beginFile(name: string): void {
    this.file = name;
    this.inThisFile.clear();
  }

  /** Collects the spans of the OTLP records. Returns the other records, and a problem for each bad span or export. */
  collectOtlp(records: JsonRecord[]): JsonRecord[] {
    return records.flatMap((record) =>
      record.problem === undefined && isOtlpJson(record.value) ? this.keep(record.value, record.line) : record,
    );
  }

  /**
   * Assembles the collected spans into runs. If more files follow, it holds back the traces that are incomplete or had
   * spans in the last file.
   */
  *runs(moreFollow = false): Generator<JsonRecord[]> {
    if (!moreFollow) this.inThisFile.clear();
    let batch: JsonRecord[] = [];
    for (const [traceId, spans] of this.traces) {
      if (this.inThisFile.has(traceId)) continue;
      const { state, runs } = assembleTrace(spans);
      if (moreFollow && state !== 'whole') continue;
      const place = this.firstSeen.get(traceId)!;
      this.traces.delete(traceId);
      this.firstSeen.delete(traceId);
      for (const run of runs) {
        run.eval_score = this.scores.get(run.run_id as string) ?? run.eval_score;
        batch.push({ ...place, value: run });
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
      for (const { trace_id } of spans) {
        this.inThisFile.add(trace_id);
        if (!this.firstSeen.has(trace_id)) this.firstSeen.set(trace_id, { file: this.file, line });
      }
      for (const { run_id, score } of scores) this.scores.set(run_id, score);
      return rejected.map((reason) => ({ line, problem: `OTLP span: ${reason}` }));
    } catch (error) {
      if (error instanceof OtlpError) return [{ line, problem: `OTLP export: ${error.message}` }];
      throw error;
    }
  }
}
