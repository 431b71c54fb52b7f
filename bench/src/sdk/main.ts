// The CPU time that a span costs the agent's process, from its start to its delivery, beside OpenTelemetry's SDK.
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { cpus } from 'node:os';
import { buffer } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { BASELINE, CONTENDERS, OURS } from './contenders.js';

const ROUNDS = 5;
const MEASURE = fileURLToPath(new URL('measure.js', import.meta.url));

let runsReceived = 0;
const server = createServer((request, response) => {
  void buffer(request).then((body) => {
    runsReceived += body.toString('latin1').split('billing-helper').length - 1;
    response.writeHead(request.url === '/v1/traces' ? 200 : 202).end();
  });
});
await once(server.listen(0, '127.0.0.1'), 'listening');
const endpoint = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

async function measure(name: string): Promise<number> {
  runsReceived = 0;
  const { stdout } = await promisify(execFile)(process.execPath, [MEASURE, name, endpoint], { env: {} });
  const { micros, runs } = JSON.parse(stdout) as { micros: number; runs: number };
  if (name !== BASELINE && runsReceived !== runs) throw new Error(`${name} delivered ${runsReceived} of ${runs} runs.`);
  return micros;
}

const samples = new Map(Object.keys(CONTENDERS).map((name) => [name, [] as number[]]));
for (let round = 0; round < ROUNDS; round++) {
  for (const [name, taken] of samples) taken.push(await measure(name));
}
server.close();

const median = (name: string): number => samples.get(name)!.toSorted((a, b) => a - b)[ROUNDS >> 1]!;
const overhead = (name: string): number => median(name) - median(BASELINE);
console.log(`CPU overhead per span, median of ${ROUNDS}. Node ${process.version}, ${cpus()[0]?.model}.`);
for (const name of samples.keys()) {
  if (name === BASELINE) continue;
  console.log(
    `${name.padEnd(26)}${overhead(name).toFixed(2).padStart(6)} µs  ${(overhead(name) / overhead(OURS)).toFixed(2)}x`,
  );
}
