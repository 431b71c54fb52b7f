import { spawnSync } from 'node:child_process';
import { appendFileSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { simulate, type Stream } from './simulate.js';

const ROUNDS = 3;
const PARSE_ONLY = `
  const lines = require('node:readline').createInterface({ input: require('node:fs').createReadStream(process.argv[1]) });
  lines.on('line', (line) => JSON.parse(line));`;

function seconds(args: string[]): number {
  const start = performance.now();
  const { status } = spawnSync(process.execPath, args, { stdio: ['ignore', 'ignore', 'inherit'] });
  if (status !== 0) throw new Error(`node ${args.join(' ')} failed`);
  return (performance.now() - start) / 1000;
}

/** Traces per second over one file of the streams, from the start of the process to its end: the best of three. */
export function scanSpeed(streams: readonly Stream[]): { traces: number; scan: number; parseOnly: number } {
  const folder = mkdtempSync(join(tmpdir(), 'agentdrift-scan-'));
  const file = join(folder, 'traces.jsonl');
  try {
    for (const stream of streams)
      appendFileSync(file, Array.from(simulate(stream), (trace) => `${JSON.stringify(trace)}\n`).join(''));
    const traces = streams.reduce((sum, { runs }) => sum + runs, 0);
    const speed = { traces, scan: 0, parseOnly: 0 };
    for (let round = 0; round < ROUNDS; round++) {
      speed.parseOnly = Math.max(speed.parseOnly, traces / seconds(['--input-type=commonjs', '-e', PARSE_ONLY, file]));
      speed.scan = Math.max(speed.scan, traces / seconds(['apps/cli/bin/agentdrift.js', 'scan', file, '--json']));
    }
    return speed;
  } finally {
    rmSync(folder, { recursive: true });
  }
}
