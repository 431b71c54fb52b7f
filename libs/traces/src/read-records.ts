import type { JsonRecord, RecordSplitter } from './json-records.js';
import { FileSpans } from './otlp/file-spans.js';
import { DocumentSplitter } from './split-documents.js';
import { LineSplitter } from './split-lines.js';

const HEAD_CHARS = 64 * 1024;

function splitterFor(head: string): RecordSplitter {
  const [first = '', second] = head.trimStart().split(/(?<!\s)\s*\n/, 2);
  const opensList = first.startsWith('[') || /"traces"\s*:\s*\[/.test(first);
  const spansLines = first.startsWith('{') && !first.endsWith('}') && !!second && !second.startsWith('{');
  return opensList || spansLines ? new DocumentSplitter() : new LineSplitter();
}

async function* splitRecords(pieces: AsyncIterable<string>): AsyncGenerator<JsonRecord[]> {
  let head = '';
  let splitter: RecordSplitter | undefined;
  for await (const piece of pieces) {
    if (splitter) yield splitter.push(piece);
    else if ((head += piece).length >= HEAD_CHARS) yield (splitter = splitterFor(head)).push(head);
  }
  if (!splitter) yield (splitter = splitterFor(head)).push(head);
  yield splitter.end();
}

/**
 * The traces of a file, unchecked, as its text streams by: JSON Lines, a JSON array or `{"traces": […]}`. The runs in
 * any OTLP exports come last, unless the caller passes `shared` to collect the spans of several files.
 */
export async function* readRecords(pieces: AsyncIterable<string>, shared?: FileSpans): AsyncGenerator<JsonRecord[]> {
  const spans = shared ?? new FileSpans();
  for await (const records of splitRecords(pieces)) yield spans.collectOtlp(records);
  if (!shared) yield* spans.runs();
}
