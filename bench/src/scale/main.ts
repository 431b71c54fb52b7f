// How the speed of every interface, and the size of the database, hold up as it grows.
import { parseArgs } from 'node:util';
import { DAY_MS, HOUR_MS } from '@agentdrift/contracts';
import { type Deployment, queryOnce, Receiver } from '@agentdrift/testbed';
import { loadDeployment, type Mode, REACHING_LOOPBACK, withDeployment } from '../pipeline/targets.js';
import { USUAL_SHAPE as shape } from '../pipeline/workload.js';
import { millisecondsOf, printColumns, type Timings } from '../timing.js';
import { timeErasures, timeExports, timeKeyRotation } from './bulk.js';
import { timeCommands, timeFileCommands } from './commands.js';
import { timeDeadLetters } from './dead-letters.js';
import { timePages } from './pages.js';
import { timeMainReads, timeOtherReads } from './reads.js';
import { answerAsProvider, timeReplays } from './replays.js';
import { Stopwatch } from './stopwatch.js';
import { timeWrites } from './writes.js';

const { values } = parseArgs({
  options: {
    runs: { type: 'string', default: '5000000' },
    seconds: { type: 'string', default: '60' },
    mode: { type: 'string', default: 'local' },
  },
});
const [total, seconds, mode] = [Number(values.runs), Number(values.seconds), values.mode as Mode];
const HISTORY_MS = 30 * DAY_MS;
const ROUNDS = { api: 5, commands: 2 };

/** Stores runs with no text, spread evenly over the days between two ages. */
async function fill(app: Deployment, traces: number, fromAgeMs: number, toAgeMs: number): Promise<void> {
  let sent = 0;
  const clock = (): number => Date.now() - fromAgeMs + ((fromAgeMs - toAgeMs) * (sent += shape.batch)) / traces;
  await loadDeployment(app, 'http', { ...shape, kilobytes: 0 }, { until: { traces }, clock });
}

async function bytesPerRun(app: Deployment): Promise<string> {
  const tables = await queryOnce<{ name: string; bytes: string }>(
    app.databaseUrl,
    `SELECT coalesce(relname, 'in all') AS name,
       round(sum(pg_total_relation_size(relid)) / (SELECT sum(runs) FROM agents)) AS bytes
     FROM pg_stat_user_tables GROUP BY ROLLUP (relname) ORDER BY 2 DESC LIMIT 6`,
  );
  return tables.map(({ name, bytes }) => `${name} ${bytes}`).join(', ');
}

const rateOf = async (app: Deployment): Promise<number> =>
  (await loadDeployment(app, 'http', shape, { until: { seconds } })).perSecond;

async function timeInterfaces(app: Deployment, agents: number): Promise<Stopwatch> {
  const watch = await Stopwatch.on(app);
  const receiver = await new Receiver().start();
  answerAsProvider(receiver);
  await timeMainReads(watch, agents);
  await timeOtherReads(watch, agents);
  await timePages(watch, agents);
  for (let round = 0; round < ROUNDS.api; round++) {
    await timeWrites(watch, agents, receiver.url('/'));
    await timeReplays(watch, receiver);
    if (mode === 'cluster') await timeDeadLetters(watch);
  }
  for (let round = 0; round < ROUNDS.commands; round++) await timeCommands(watch, agents, receiver);
  receiver.stop();
  await timeExports(watch);
  await timeKeyRotation(watch);
  await timeErasures(watch, agents);
  return watch;
}

async function timeReadsBeside(app: Deployment, tracesPerSecond: number): Promise<Record<string, Timings>> {
  const [watch, load] = [await Stopwatch.on(app), new AbortController()];
  const loading = loadDeployment(app, 'http', shape, { until: { signal: load.signal }, tracesPerSecond });
  await timeMainReads(watch, shape.agents).finally(() => load.abort());
  return { [`beside ${Math.round((await loading).perSecond)} traces/s`]: watch.timings };
}

const whenEmpty = await withDeployment(mode, rateOf);
console.log(`traces/s on an empty database: ${Math.round(whenEmpty)}`);

await withDeployment(
  mode,
  async (app) => {
    await fill(app, total / 10, HISTORY_MS, DAY_MS);
    const small = await timeInterfaces(app, shape.agents);
    await fill(app, total - total / 10, DAY_MS, HOUR_MS);
    console.log(`bytes per run with no text, indexes included: ${await bytesPerRun(app)}`);
    const large = await timeInterfaces(app, shape.agents);

    const whenFull = await rateOf(app);
    console.log(`traces/s at ${total} runs: ${Math.round(whenFull)} (${Math.round((100 * whenFull) / whenEmpty)}%)`);
    const loaded = await timeReadsBeside(app, whenEmpty / 2);
    console.log('p95 in ms');
    printColumns({ [`${total / 10} runs`]: small.timings, [`${total} runs`]: large.timings, ...loaded });
    const timed = new Set(Object.keys(large.timings));
    console.log(`routes not timed here: ${large.routes.filter((route) => !timed.has(route)).join(', ')}`);

    console.log('ms');
    printColumns({
      '1,000 traces': await timeFileCommands(app, 1000),
      '200,000 traces': await timeFileCommands(app, 200_000),
    });

    await app.halt('SIGTERM');
    console.log(`start to ready on this data: ${Math.round(await millisecondsOf(() => app.start()))} ms`);
  },
  REACHING_LOOPBACK,
);
