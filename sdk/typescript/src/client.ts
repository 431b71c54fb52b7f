import { httpExporter } from './delivery/http.js';
import { Queue, type Stats } from './delivery/queue.js';
import { checkOptions, type Options, resolveSettings, type Settings } from './settings.js';
import { Unfinished } from './unfinished.js';
import { warnOnce } from './warn.js';

const FLUSH_MS = 10_000;
const EXIT_FLUSH_MS = 2000;

export const queue = new Queue();
export const unfinished = new Unfinished();

let options: Options = {};
let current: Settings | undefined;
let exitHooked = false;
let finishedAtLastExit = 0;

/** Takes effect for runs that start afterwards. Options that are not given keep their values. */
export function configure(changes: Options = {}): void {
  checkOptions(changes);
  current = resolveSettings({ ...options, ...changes });
  options = { ...options, ...changes, policy: current.policy };
  queue.connect(current.exporter ?? httpExporter(current.endpoint, current.apiKey), current.maxQueueBytes);
  if (exitHooked) return;
  exitHooked = true;
  process.on('beforeExit', flushBeforeExit).on('exit', flushAtExit).prependOnceListener('SIGTERM', flushAtSigterm);
}

export function settings(): Settings {
  if (!current) configure();
  return current!;
}

/** Counts of runs since the process started. */
export const stats = (): Stats => queue.stats();

/** Sends every finished run. It never rejects: false means that some were not delivered in time, or were dropped. */
export function flush(timeoutMs = FLUSH_MS): Promise<boolean> {
  unfinished.closeEnded();
  return queue.flush(timeoutMs);
}

/** Flushes, closes the exporter, and records nothing more until `configure` is called. */
export async function shutdown(timeoutMs = FLUSH_MS): Promise<boolean> {
  current = { ...settings(), enabled: false };
  unfinished.closeAll();
  const delivered = await queue.flush(timeoutMs);
  abandonQueue();
  await queue.closeExporter();
  return delivered;
}

function abandonQueue(): void {
  const lost = queue.discard();
  if (lost > 0) warnOnce('abandoned', `${lost} ${lost === 1 ? 'run was' : 'runs were'} not delivered.`);
}

function finishedRuns(): number {
  const { sent, queued, dropped, rejected } = queue.stats();
  return sent + queued + dropped + rejected;
}

/** The flush makes `beforeExit` fire again, so it is repeated only if more runs have finished since. */
function flushBeforeExit(): void {
  unfinished.closeAll();
  if (finishedRuns() === finishedAtLastExit) return;
  finishedAtLastExit = finishedRuns();
  void queue.flush(EXIT_FLUSH_MS);
}

/** `process.exit()` and uncaught errors skip `beforeExit`, and the run that crashed is the one most worth having. */
function flushAtExit(): void {
  unfinished.closeAll();
  if (finishedRuns() !== finishedAtLastExit) queue.flushSync(EXIT_FLUSH_MS);
  abandonQueue();
}

/**
 * Flushes on SIGTERM, which stops a container with no `exit` event. A program with its own listener decides when to
 * exit. Otherwise the signal is sent again after the flush, and kills the process, because this listener runs only
 * once.
 */
function flushAtSigterm(): void {
  if (process.listenerCount('SIGTERM') > 0) return;
  unfinished.closeAll();
  void queue.flush(EXIT_FLUSH_MS).then(() => {
    abandonQueue();
    process.kill(process.pid, 'SIGTERM');
  });
}
