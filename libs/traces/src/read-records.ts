import type { JsonRecord, RecordSplitter } from './json-records.js';
import { DocumentSplitter } from './split-documents.js';
import { LineSplitter } from './split-lines.js';

const HEAD_CHARS = 64 * 1024;

function splitterFor(head: string): RecordSplitter {
  const [first = '', second] = head.trimStart().split(/\s*\n/, 2);
  const opensList = first.startsWith('[') || /"traces"\s*:\s*\[/.test(first);
  const spansLines = first.startsWith('{') && !first.endsWith('}') && !!second && !second.startsWith('{');
  return opensList || spansLines ? new DocumentSplitter() : new LineSplitter();
}

/** The traces of a file, unchecked, as its text streams by: JSON Lines, a JSON array or `{"traces": […]}`. */
export async function* readRecords(pieces: AsyncIterable<string>): AsyncGenerator<JsonRecord[]> {
  let head = '';
  let splitter: RecordSplitter | undefined;
  for await (const piece of pieces) {
    if (splitter) yield splitter.push(piece);
    else if ((head += piece).length >= HEAD_CHARS) yield (splitter = splitterFor(head)).push(head);
  }
  if (!splitter) yield (splitter = splitterFor(head)).push(head);
  yield splitter.end();
}
