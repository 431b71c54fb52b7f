import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Deployment, removeFolder, scratchFolder } from '@agentdrift/testbed';
import { listedTraces } from '@agentdrift/traces';
import { USUAL_SHAPE, wireBodies } from '../pipeline/workload.js';
import { millisecondsOf, percentiles, type Timings } from '../timing.js';
import { someAgent, VERSIONS } from './reads.js';

const TIMES = 10;
const FAILED = 1;

async function run(app: Deployment, args: string[]): Promise<void> {
  const { code, stderr } = await app.cli(args);
  if (code === FAILED) throw new Error(`agentdrift ${args.join(' ')}: ${stderr}`);
}

/** The commands that ask the server, from the start of the process to its end. */
export function timeCommands(app: Deployment, agents: number): Promise<Timings> {
  const versions = Object.entries(VERSIONS).flatMap(([name, value]) => [`--${name}`, value]);
  return percentiles(TIMES, {
    'agentdrift --help': () => run(app, ['--help']),
    'agentdrift status': () => run(app, ['status']),
    'agentdrift report': () => run(app, ['report', someAgent(agents)]),
    'agentdrift compare': () => run(app, ['compare', someAgent(agents), ...versions]),
    'agentdrift gate': () => run(app, ['gate', someAgent(agents), ...versions]),
  });
}

/** The commands that read files, in milliseconds, on one agent's traces. `gate` reads the file twice. */
export async function timeFileCommands(app: Deployment, traces: number): Promise<Timings> {
  const folder = scratchFolder();
  const file = join(folder, 'traces.jsonl');
  const nextBody = wireBodies({ ...USUAL_SHAPE, agents: 1 });
  for (let written = 0; written < traces; written += USUAL_SHAPE.batch) {
    const lines = listedTraces(JSON.parse(nextBody().toString())).map((trace) => `${JSON.stringify(trace)}\n`);
    appendFileSync(file, lines.join(''));
  }
  const timings: Timings = {};
  for (const args of [
    ['import', file],
    ['scan', file],
    ['gate', file, file],
  ]) {
    timings[`agentdrift ${args[0]}`] = Math.round(await millisecondsOf(() => run(app, args)));
  }
  removeFolder(folder);
  return timings;
}
