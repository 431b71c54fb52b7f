import { LIMITS } from '@agentdrift/contracts';
import { type JsonRecord, parseRecord, type RecordSplitter, TOO_LONG } from './json-records.js';

const ENDS_IN_TRACES_KEY = /"traces"\s*:\s*$/;
const KEY_LOOKBACK_CHARS = 64;

/**
 * JSON documents in any layout: objects, arrays of them, or `{"traces": […]}`. It only finds where each trace starts
 * and ends, so that a list of any length is parsed one item at a time. A streaming JSON parser would not do: it stops
 * at the first syntax error, and here a broken trace must not cost the traces after it.
 */
export class DocumentSplitter implements RecordSplitter {
  private line = 1;
  private depth = 0;
  private inString = false;
  private escaped = false;
  /** The depth at which traces stand: 0 outside any list, 1 in a bare array, 2 in a wrapper's. */
  private itemDepth = 0;
  private itemLine = 0;
  private itemText = '';
  private overlong = false;
  private strayLine = 0;

  push(text: string): JsonRecord[] {
    const records: JsonRecord[] = [];
    let from = 0;
    for (let at = 0; at < text.length; at++) {
      const char = text[at]!;
      if (char === '\n') this.line++;
      if (this.inString) {
        this.inString = this.escaped || char !== '"';
        this.escaped = !this.escaped && char === '\\';
      } else if (char === '{' || char === '[') {
        if (char === '[' && this.opensList(text, from, at)) {
          this.itemDepth = this.depth + 1;
          this.forgetItem();
        } else if (this.itemLine === 0 && this.depth === this.itemDepth) {
          this.itemLine = this.line;
          from = at;
        }
        this.depth++;
      } else if ((char === '}' || char === ']') && this.depth > 0) {
        this.depth--;
        if (this.itemLine !== 0 && this.depth === this.itemDepth)
          records.push(this.finishItem(text.slice(from, at + 1)));
        else if (this.depth < this.itemDepth) this.itemDepth = 0;
      } else {
        this.inString = char === '"';
        if (this.depth === this.itemDepth && char !== ',' && char.trim() !== '') this.reportStray(records);
      }
    }
    this.overlong ||= this.itemText.length > LIMITS.bodyBytes;
    if (this.itemLine !== 0) this.itemText = this.overlong ? '' : this.itemText + text.slice(from);
    return records;
  }

  end(): JsonRecord[] {
    if (this.depth === 0) return [];
    return [
      {
        line: this.itemLine || this.line,
        problem: 'not valid JSON: the file ends before a bracket or quote is closed',
      },
    ];
  }

  private opensList(text: string, from: number, at: number): boolean {
    if (this.depth === 0) return true;
    if (this.depth !== 1 || this.itemDepth !== 0) return false;
    const before = this.itemText.slice(-KEY_LOOKBACK_CHARS) + text.slice(Math.max(from, at - KEY_LOOKBACK_CHARS), at);
    return ENDS_IN_TRACES_KEY.test(before);
  }

  private finishItem(lastPiece: string): JsonRecord {
    const line = this.itemLine;
    const record = this.overlong ? { line, problem: TOO_LONG } : parseRecord(this.itemText + lastPiece, line);
    this.forgetItem();
    return record;
  }

  private forgetItem(): void {
    this.itemLine = 0;
    this.itemText = '';
    this.overlong = false;
  }

  private reportStray(records: JsonRecord[]): void {
    if (this.strayLine !== this.line) records.push({ line: this.line, problem: 'a trace must be a JSON object' });
    this.strayLine = this.line;
  }
}
