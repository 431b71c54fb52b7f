import { createReadStream } from 'node:fs';
import { pipeline, type Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { FileSpans, type JsonRecord, readRecords } from '@agentdrift/traces';
import { CliError } from './cli-error.js';

export const fileLabel = (path: string): string => (path === '-' ? 'standard input' : path);

async function* uncompressed(source: Readable): AsyncGenerator<Buffer> {
  const chunks = source[Symbol.asyncIterator]() as NodeJS.AsyncIterator<Buffer>;
  const first = await chunks.next();
  if (first.done) return;
  async function* whole(): AsyncGenerator<Buffer> {
    yield first.value as Buffer;
    yield* chunks;
  }
  const gzipped = first.value[0] === 0x1f;
  // The callback can be empty: an error anywhere in the pipeline is also thrown by the stream that it returns.
  yield* gzipped ? pipeline(whole(), createGunzip({ chunkSize: 256 * 1024 }), () => {}) : whole();
}

async function* text(bytes: AsyncIterable<Buffer>): AsyncGenerator<string> {
  const decoder = new TextDecoder('utf-8', { fatal: true });
  for await (const chunk of bytes) yield decoder.decode(chunk, { stream: true });
  yield decoder.decode();
}

/** Files that are read one after another, so that an OTLP trace which is spread over them is put together. */
export class TraceFiles {
  private readonly spans = new FileSpans();

  /** `unread` is the number of files. */
  constructor(private unread: number) {}

  /** Whether the last file had OTLP spans whose runs are held back until a later file is read. */
  get hasRunsToCome(): boolean {
    return this.spans.awaitsNextFile;
  }

  /** The traces in the next file, or in standard input for `-`, unchecked and in batches. Gzip is recognised by its content. */
  async *read(path: string): AsyncGenerator<JsonRecord[]> {
    const source = path === '-' ? process.stdin : createReadStream(path, { highWaterMark: 256 * 1024 });
    let failure: Error | undefined;
    this.spans.beginFile(path);
    try {
      yield* readRecords(text(uncompressed(source)), this.spans);
    } catch (error) {
      failure = error as Error;
    }
    // Runs held back from earlier files are yielded even if this file could not be read.
    yield* this.spans.runs(--this.unread > 0);
    if (failure) throw new CliError(`Cannot read ${fileLabel(path)}: ${failure.message}`);
  }
}
