import { pipeline } from 'node:stream/promises';
import { printable } from './terminal.js';

/** Escapes control characters like `printable`, but keeps line breaks. */
export const printableLines = (text: string): string => text.split(/\r?\n/).map(printable).join('\n');

/**
 * `JSON.stringify` leaves some control characters unescaped. They become `\uXXXX`, so the JSON still parses to the same
 * value.
 */
export const printableJson = (value: unknown): string => printableLines(JSON.stringify(value, null, 2));

/** Copies a download to standard output: as it is into a file or a pipe, and printable on a terminal. */
export function download(body: ReadableStream<Uint8Array>): Promise<void> {
  const { stdout } = process;
  if (!stdout.isTTY) return pipeline(body, stdout, { end: false });
  async function* shown(): AsyncGenerator<string> {
    for await (const text of body.pipeThrough(new TextDecoderStream())) yield printableLines(text);
  }
  return pipeline(shown, stdout, { end: false });
}
