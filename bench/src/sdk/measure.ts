// Times one contender, in a process of its own, and prints its CPU microseconds per span.
import { CONTENDERS } from './contenders.js';
import { buildAgent, SPANS_PER_RUN } from './workload.js';

/** 2,048 spans: what OpenTelemetry's queue holds before it drops any. */
const RUNS_PER_FLUSH = 256;
const WARM_UP_FLUSHES = 20;
const TIMED_FLUSHES = 100;

const [name, endpoint] = process.argv.slice(2) as [string, string];
const instrumentation = await CONTENDERS[name]!(endpoint);
const agent = buildAgent(instrumentation);

async function work(flushes: number): Promise<void> {
  for (let flush = 0; flush < flushes; flush++) {
    for (let run = 0; run < RUNS_PER_FLUSH; run++) await agent();
    await instrumentation.flush();
  }
}

await work(WARM_UP_FLUSHES);
const before = process.cpuUsage();
await work(TIMED_FLUSHES);
const { user, system } = process.cpuUsage(before);
const micros = (user + system) / (TIMED_FLUSHES * RUNS_PER_FLUSH * SPANS_PER_RUN);
console.log(JSON.stringify({ micros, runs: (WARM_UP_FLUSHES + TIMED_FLUSHES) * RUNS_PER_FLUSH }));
