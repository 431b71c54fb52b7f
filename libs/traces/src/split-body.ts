import { jsonProblem, listedTraces } from './json-records.js';

/** The traces of one request or message, unchecked. */
export interface SentTraces {
  count: number;
  /** Each function parses and returns the next slice of traces, so call it only when they are needed. */
  slices: (() => unknown[])[];
}

/** Its message completes "The body is", and never quotes the body. */
export class UnreadableBody extends Error {}

const SLICE_BYTES = 2 ** 20;
const [QUOTE, BACKSLASH, COMMA, OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from('"\\,[]{}');
const TRACES_KEY = Buffer.from('"traces"');

const utf8 = new TextDecoder('utf-8', { fatal: true });

export function parseJson(body: Buffer): unknown {
  try {
    return JSON.parse(utf8.decode(body));
  } catch (error) {
    throw new UnreadableBody(error instanceof SyntaxError ? jsonProblem(error) : 'not valid UTF-8');
  }
}

function closingQuote(body: Buffer, opening: number): number {
  let at = opening + 1;
  while (at < body.length && body[at] !== QUOTE) at += body[at] === BACKSLASH ? 2 : 1;
  return at;
}

/** Where the list of traces opens, the commas that cut it into slices, and where it closes. Empty if there is none. */
function findCuts(body: Buffer): number[] {
  let found: number[] = [];
  let cuts: number[] = [];
  let [depth, listDepth] = [0, 0];
  let afterTracesKey = false;
  for (let at = 0; at < body.length; at++) {
    const byte = body[at];
    if (byte === QUOTE) {
      const end = closingQuote(body, at);
      if (depth === 1 && listDepth === 0) afterTracesKey = TRACES_KEY.equals(body.subarray(at, end + 1));
      at = end;
    } else if (byte === OPEN_LIST || byte === OPEN_OBJECT) {
      depth++;
      if (byte === OPEN_LIST && (depth === 1 || (depth === 2 && afterTracesKey))) [listDepth, cuts] = [depth, [at]];
    } else if (byte === CLOSE_LIST || byte === CLOSE_OBJECT) {
      if (depth-- === listDepth) [listDepth, found] = [0, [...cuts, at]];
    } else if (byte === COMMA && depth === listDepth && at - cuts.at(-1)! >= SLICE_BYTES) cuts.push(at);
  }
  return found;
}

const parseWith = (...pieces: (Buffer | string)[]): unknown =>
  parseJson(Buffer.concat(pieces.map((piece) => (typeof piece === 'string' ? Buffer.from(piece) : piece))));

/** Undefined unless the body is valid JSON whose list of traces makes several slices. */
function sliced(body: Buffer): SentTraces | undefined {
  const cuts = findCuts(body);
  if (cuts.length < 3) return undefined;
  const slices = cuts
    .slice(1)
    .map((end, at) => () => parseWith('[', body.subarray(cuts[at]! + 1, end), ']') as unknown[]);
  try {
    // Parsing the body with `0` in place of the list's items checks the JSON around the list, and that the right list
    // was found.
    const [placeholder, ...others] = listedTraces(
      parseWith(body.subarray(0, cuts[0]! + 1), '0', body.subarray(cuts.at(-1))),
    );
    const counts = slices.map((slice) => slice().length);
    if (placeholder !== 0 || others.length > 0 || counts.includes(0)) return undefined;
    return { count: counts.reduce((sum, count) => sum + count), slices };
  } catch {
    return undefined;
  }
}

/**
 * Reads `{"traces": […]}`, a bare array, or one trace. A long list is given a slice at a time, so that its objects are
 * never all in memory. All of it is checked first: a body that is not valid JSON gives no trace.
 *
 * This only finds where to cut, and leaves the parsing to `JSON.parse`. A streaming parser written in JavaScript takes
 * more than twice as long for one pass as this does for both.
 */
export function splitBody(body: Buffer): SentTraces {
  const inSlices = body.length > 2 * SLICE_BYTES ? sliced(body) : undefined;
  if (inSlices) return inSlices;
  const traces = listedTraces(parseJson(body));
  return { count: traces.length, slices: [() => traces] };
}
