import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import type { Trace } from '@agentdrift/contracts';
import { decodeTrace, TraceError } from '@agentdrift/traces';

/** The traces in gzipped JSON Lines files. */
export function readRecorded(paths: readonly string[]): Trace[] {
  const lines = paths.flatMap((path) => gunzipSync(readFileSync(path)).toString().trim().split('\n'));
  return lines.map((line) => {
    const trace = decodeTrace(JSON.parse(line));
    if (trace instanceof TraceError) throw trace;
    return trace;
  });
}

/** The trace with its times squeezed into `lengthMs`, and written by `timeAt` from their distance to its start. */
export function retimed(trace: Trace, lengthMs: number, timeAt: (ms: number) => string): Trace {
  const owners = [trace, ...(trace.spans ?? [])];
  const times = owners.flatMap(({ started_at, ended_at }) => [started_at ?? [], ended_at ?? []].flat()).map(Date.parse);
  const start = Math.min(...times);
  const scale = Math.min(1, lengthMs / (Math.max(...times) - start));
  const move = (time: string | undefined): string | undefined => time && timeAt(scale * (Date.parse(time) - start));
  const moved = <Owner extends (typeof owners)[number]>(owner: Owner): Owner => ({
    ...owner,
    started_at: move(owner.started_at),
    ended_at: move(owner.ended_at),
  });
  return { ...moved(trace), spans: trace.spans?.map(moved) };
}
