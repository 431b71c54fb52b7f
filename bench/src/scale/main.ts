// How local mode's speed and size hold up as its database grows.
import { parseArgs } from 'node:util';
import { DAY_MS, HOUR_MS } from '@agentdrift/contracts';
import { type Deployment, queryOnce } from '@agentdrift/testbed';
import { loadDeployment, withDeployment } from '../pipeline/targets.js';
import { USUAL_SHAPE as shape } from '../pipeline/workload.js';
import { millisecondsOf, printColumns, type Timings } from '../timing.js';
import { timeCommands, timeFileCommands } from './commands.js';
import { timePages } from './pages.js';
import { timeMainReads, timeOtherReads } from './reads.js';

const { values } = parseArgs({
  options: { runs: { type: 'string', default: '5000000' }, seconds: { type: 'string', default: '60' } },
});
const [total, seconds] = [Number(values.runs), Number(values.seconds)];
const HISTORY_MS = 30 * DAY_MS;

/** Stores runs with no text, spread evenly over the days between two ages. */
async function fill(app: Deployment, traces: number, fromAgeMs: number, toAgeMs: number): Promise<void> {
  let sent = 0;
  const clock = (): number => Date.now() - fromAgeMs + ((fromAgeMs - toAgeMs) * (sent += shape.batch)) / traces;
  await loadDeployment(app, 'http', { ...shape, kilobytes: 0 }, { until: { traces }, clock });
}

async function bytesPerRun(app: Deployment): Promise<string> {
  const tables = await queryOnce<{ name: string; bytes: string }>(
    app.databaseUrl,
    `SELECT relname AS name, pg_total_relation_size(relid) / (SELECT sum(runs) FROM agents)::bigint AS bytes
     FROM pg_stat_user_tables ORDER BY 2 DESC LIMIT 5`,
  );
  return tables.map(({ name, bytes }) => `${name} ${bytes}`).join(', ');
}

const rateOf = async (app: Deployment): Promise<number> =>
  (await loadDeployment(app, 'http', shape, { until: { seconds } })).perSecond;

const whenEmpty = await withDeployment('local', rateOf);
console.log(`traces/s on an empty database: ${Math.round(whenEmpty)}`);

const timeInterfaces = async (app: Deployment): Promise<Timings> => ({
  ...(await timeMainReads(app, shape.agents)),
  ...(await timeOtherReads(app, shape.agents)),
  ...(await timeCommands(app, shape.agents)),
  ...(await timePages(app, shape.agents)),
});

await withDeployment('local', async (app) => {
  await fill(app, total / 10, HISTORY_MS, DAY_MS);
  const small = await timeInterfaces(app);
  await fill(app, total - total / 10, DAY_MS, HOUR_MS);
  const large = await timeInterfaces(app);
  console.log(`bytes per run with no text, indexes included: ${await bytesPerRun(app)}`);

  const whenFull = await rateOf(app);
  console.log(`traces/s at ${total} runs: ${Math.round(whenFull)} (${Math.round((100 * whenFull) / whenEmpty)}%)`);

  const load = new AbortController();
  const loading = loadDeployment(app, 'http', shape, {
    until: { signal: load.signal },
    tracesPerSecond: whenEmpty / 2,
  });
  const loaded = await timeMainReads(app, shape.agents).finally(() => load.abort());
  const { perSecond } = await loading;
  console.log('p95 in ms');
  printColumns({
    [`${total / 10} runs`]: small,
    [`${total} runs`]: large,
    [`beside ${Math.round(perSecond)} traces/s`]: loaded,
  });

  console.log('ms');
  printColumns({
    '1,000 traces': await timeFileCommands(app, 1000),
    '200,000 traces': await timeFileCommands(app, 200_000),
  });

  await app.halt('SIGTERM');
  console.log(`serve to ready on this data: ${Math.round(await millisecondsOf(() => app.start()))} ms`);
});
