import { LIMITS } from '@agentdrift/contracts';

/** One JSON value of a file, with the line that it starts on; or why that part of the file could not be read. */
export type JsonRecord = {
  line: number;
  /** Set for a run that was built from OTLP spans, which may have begun in an earlier file. */
  file?: string;
} & ({ value: unknown; problem?: undefined } | { problem: string });

/** Takes a file's text piece by piece, and gives the records that each piece completes. */
export interface RecordSplitter {
  push(text: string): JsonRecord[];
  end(): JsonRecord[];
}

export const TOO_LONG = `one trace is longer than ${LIMITS.bodyBytes} characters`;

/** The parser's own message is not passed on whole, because it quotes the text. */
export function jsonProblem(error: unknown): string {
  const { message } = error as Error;
  if (/^Unexpected token '[NI]'.*: ?(NaN|Infinity)/s.test(message))
    return 'not valid JSON: write null for NaN or Infinity';
  const position = /position (\d+)/.exec(message)?.[1];
  return position === undefined ? 'not valid JSON' : `not valid JSON at character ${Number(position) + 1}`;
}

export function parseRecord(text: string, line: number): JsonRecord {
  try {
    return { line, value: JSON.parse(text) };
  } catch (error) {
    return { line, problem: jsonProblem(error) };
  }
}

/** The traces in a parsed request, message or line: `{"traces": […]}`, a bare array, or one trace. */
export function listedTraces(value: unknown): unknown[] {
  if (Array.isArray(value)) return value;
  const traces = (value as { traces?: unknown } | null)?.traces;
  return Array.isArray(traces) ? traces : [value];
}
