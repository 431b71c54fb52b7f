import type { Fingerprint } from '@agentdrift/contracts';
import { decodeTrace, fingerprintTrace, TraceError } from '@agentdrift/traces';
import { printable } from './render/terminal.js';
import { fileLabel, TraceFiles } from './trace-files.js';

const MAX_LISTED = 10;

/** Calls back with the fingerprint of each complete run in a file. A bad trace is reported and skipped. */
export async function readRunFile(
  path: string,
  now: number,
  onRun: (run: Fingerprint) => void,
  files = new TraceFiles(1),
): Promise<{ read: number; skipped: number }> {
  const counts = { read: 0, skipped: 0 };
  for await (const records of files.read(path)) {
    for (const record of records) {
      const trace = record.problem === undefined ? decodeTrace(record.value) : new TraceError(null, record.problem);
      if (trace instanceof TraceError) {
        if (++counts.skipped <= MAX_LISTED)
          console.error(printable(`${fileLabel(record.file ?? path)}, line ${record.line}: ${trace.message}`));
      } else if (!trace.incomplete) {
        counts.read++;
        onRun(fingerprintTrace(trace, now));
      }
    }
  }
  return counts;
}
