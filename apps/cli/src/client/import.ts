import { LIMITS } from '@agentdrift/contracts';
import type { JsonRecord } from '@agentdrift/traces';
import { CliError } from '../cli-error.js';
import { printable } from '../render/terminal.js';
import { fileLabel, TraceFiles } from '../trace-files.js';
import { ApiClient, ApiError, type ConnectionOptions } from './api-client.js';
import { BatchSender } from './batch-sender.js';

const BATCH_TRACES = 500;
const BATCH_BYTES = 4_000_000;
const LARGEST_TRACE_BYTES = LIMITS.bodyBytes - 100;
const ERRORS_SHOWN = 100;
const LOGGED_PROGRESS_MS = 5000;

const count = (value: number): string => value.toLocaleString('en-US');

interface Place {
  file: string;
  line: number;
}

interface Batch {
  traces: string[];
  places: Place[];
  bytes: number;
}

const emptyBatch = (): Batch => ({ traces: [], places: [], bytes: 0 });

function serialise(record: JsonRecord): { json: string; bytes: number } | string {
  if (record.problem !== undefined) return record.problem;
  try {
    const json = JSON.stringify(record.value);
    const bytes = Buffer.byteLength(json);
    return bytes > LARGEST_TRACE_BYTES ? `one trace is larger than ${LIMITS.bodyBytes} bytes` : { json, bytes };
  } catch {
    return `nested deeper than ${LIMITS.nestingDepth} levels`;
  }
}

class Import {
  accepted = 0;
  rejected = 0;
  private progressShownAt = Date.now();

  constructor(
    private readonly sender: BatchSender,
    private readonly files: TraceFiles,
  ) {}

  /**
   * Reads the next batch while one is being sent. Only one request is in flight, so runs arrive in the file's order.
   */
  async file(path: string): Promise<void> {
    const before = this.accepted + this.rejected;
    let batch = emptyBatch();
    let sending = Promise.resolve();
    const flush = async (): Promise<void> => {
      await sending;
      sending = this.send(path, batch);
      sending.catch(() => {});
      batch = emptyBatch();
    };
    try {
      for await (const records of this.files.read(path)) {
        for (const record of records) {
          const place = { file: record.file ?? path, line: record.line };
          const trace = serialise(record);
          if (typeof trace === 'string') {
            this.refuse(place, trace);
            continue;
          }
          if (batch.traces.length >= BATCH_TRACES || batch.bytes + trace.bytes > BATCH_BYTES) await flush();
          batch.traces.push(trace.json);
          batch.places.push(place);
          batch.bytes += trace.bytes;
        }
      }
    } finally {
      await flush();
      await sending;
    }
    if (this.accepted + this.rejected === before && !this.files.hasRunsToCome)
      throw new CliError(`There are no traces in ${fileLabel(path)}.`);
  }

  say(message: string): void {
    console.error((process.stderr.isTTY ? '\r\x1b[K' : '') + printable(message));
  }

  private async send(path: string, { traces, places }: Batch): Promise<void> {
    if (traces.length === 0) return;
    const { accepted, rejected } = await this.sender.send(traces);
    this.accepted += accepted;
    for (const { index, run_id, reason } of rejected) {
      this.refuse(places[index]!, run_id === null ? reason : `${reason} (run ${run_id})`);
    }
    this.showProgress(path);
  }

  private refuse({ file, line }: Place, reason: string): void {
    if (++this.rejected <= ERRORS_SHOWN) this.say(`${fileLabel(file)}, line ${line}: ${reason}`);
    else if (this.rejected === ERRORS_SHOWN + 1) this.say('Further errors are counted, but not shown.');
  }

  private showProgress(path: string): void {
    const progress = printable(`${fileLabel(path)}: ${count(this.accepted)} traces sent`);
    if (process.stderr.isTTY) process.stderr.write(`\r\x1b[K${progress}`);
    else if (Date.now() - this.progressShownAt > LOGGED_PROGRESS_MS) {
      this.progressShownAt = Date.now();
      console.error(progress);
    }
  }
}

export async function importFiles(paths: readonly string[], options: ConnectionOptions): Promise<void> {
  const work = new Import(new BatchSender(new ApiClient(options)), new TraceFiles(paths.length));
  let failed = false;
  for (const path of paths) {
    try {
      await work.file(path);
    } catch (error) {
      if (!(error instanceof CliError)) throw error;
      work.say(error.message);
      failed = true;
      if (error instanceof ApiError) break;
    }
  }
  const { accepted, rejected } = work;
  if (process.stderr.isTTY) process.stderr.write('\r\x1b[K');
  console.log(
    options.json
      ? JSON.stringify({ accepted, rejected })
      : `Imported ${count(accepted)} traces; ${count(rejected)} refused.`,
  );
  if (failed || rejected > 0) process.exitCode = 1;
}
