import { spawnSync } from 'node:child_process';
import { appendFileSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { simulate, type Stream } from './simulate.js';

const REPORT_CPU = `data:text/javascript,import { writeSync } from 'node:fs';
  process.on('exit', () => writeSync(3, JSON.stringify(process.cpuUsage())));`;
const PARSE_ONLY = `
  const input = process.getBuiltinModule('fs').createReadStream(process.argv[1]);
  const lines = process.getBuiltinModule('readline').createInterface({ input });
  lines.on('line', (line) => JSON.parse(line));`;

/** Traces for each second that passed, and for each second of every thread's CPU time. Start-up is included. */
export interface Rates {
  elapsed: number;
  cpu: number;
}

function ratesOf(traces: number, args: string[]): Rates {
  const start = performance.now();
  const { status, output } = spawnSync(process.execPath, ['--import', REPORT_CPU, ...args], {
    stdio: ['ignore', 'ignore', 'inherit', 'pipe'],
  });
  if (status !== 0) throw new Error(`node ${args.join(' ')} failed`);
  const { user, system } = JSON.parse(String(output[3])) as NodeJS.CpuUsage;
  return { elapsed: (1000 * traces) / (performance.now() - start), cpu: (1e6 * traces) / (user + system) };
}

/** Over one file of the streams. */
export function scanSpeed(streams: readonly Stream[]): { traces: number; scan: Rates; parseOnly: Rates } {
  const folder = mkdtempSync(join(tmpdir(), 'agentdrift-scan-'));
  const file = join(folder, 'traces.jsonl');
  try {
    for (const stream of streams)
      appendFileSync(file, Array.from(simulate(stream), (trace) => `${JSON.stringify(trace)}\n`).join(''));
    const traces = streams.reduce((sum, { runs }) => sum + runs, 0);
    const parseOnly = ratesOf(traces, ['-e', PARSE_ONLY, file]);
    return { traces, parseOnly, scan: ratesOf(traces, ['apps/cli/bin/agentdrift.js', 'scan', file, '--json']) };
  } finally {
    rmSync(folder, { recursive: true });
  }
}
