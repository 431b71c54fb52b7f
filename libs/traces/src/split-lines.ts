import { LIMITS } from '@agentdrift/contracts';
import { type JsonRecord, listedTraces, parseRecord, type RecordSplitter, TOO_LONG } from './json-records.js';

/** JSON Lines. A broken line costs that line alone. */
export class LineSplitter implements RecordSplitter {
  private unfinished = '';
  private overlong = false;
  private line = 0;

  push(text: string): JsonRecord[] {
    const records: JsonRecord[] = [];
    const pieces = text.split(text.includes('\r') ? /\n|\r(?=\{)/ : '\n');
    const rest = pieces.pop()!;
    for (const piece of pieces) this.finishLine(piece, records);
    this.overlong ||= this.unfinished.length > LIMITS.bodyBytes;
    this.unfinished = this.overlong ? '' : this.unfinished + rest;
    return records;
  }

  end(): JsonRecord[] {
    return this.push('\n');
  }

  private finishLine(piece: string, records: JsonRecord[]): void {
    // Trimming also drops the byte order mark that joining two files leaves at the start of a line.
    const text = (this.unfinished + piece).trim();
    const line = ++this.line;
    if (this.overlong) records.push({ line, problem: TOO_LONG });
    else if (text !== '') {
      const record = parseRecord(text, line);
      if (record.problem !== undefined) records.push(record);
      else for (const value of listedTraces(record.value)) records.push({ line, value });
    }
    this.unfinished = '';
    this.overlong = false;
  }
}
