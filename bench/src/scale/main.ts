// How local mode's speed and size hold up as its database grows.
import { parseArgs } from 'node:util';
import { DAY_MS, HOUR_MS } from '@agentdrift/contracts';
import { type Deployment, queryOnce, runCli } from '@agentdrift/testbed';
import { loadDeployment, withDeployment } from '../pipeline/targets.js';
import { millisecondsOf, quantile, timeEach } from '../timing.js';
import { timeReads } from './reads.js';

const { values } = parseArgs({
  options: { runs: { type: 'string', default: '5000000' }, seconds: { type: 'string', default: '60' } },
});
const [total, seconds] = [Number(values.runs), Number(values.seconds)];
const shape = { kilobytes: 2, batch: 100, agents: 100 };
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

await withDeployment('local', async (app) => {
  await fill(app, total / 10, HISTORY_MS, DAY_MS);
  console.log(`p95 in ms at ${total / 10} runs:`, await timeReads(app, shape.agents));
  await fill(app, total - total / 10, DAY_MS, HOUR_MS);
  console.log(`p95 in ms at ${total} runs:`, await timeReads(app, shape.agents));
  console.log(`bytes per run with no text, indexes included: ${await bytesPerRun(app)}`);

  const whenFull = await rateOf(app);
  console.log(`traces/s at ${total} runs: ${Math.round(whenFull)} (${Math.round((100 * whenFull) / whenEmpty)}%)`);

  const load = new AbortController();
  const loading = loadDeployment(app, 'http', shape, { until: { signal: load.signal }, tracesPerSecond: whenFull / 2 });
  console.log('p95 in ms under half that rate:', await timeReads(app, shape.agents).finally(() => load.abort()));
  await loading;

  await app.halt('SIGTERM');
  console.log(`serve to ready on this data: ${Math.round(await millisecondsOf(() => app.start()))} ms`);
  console.log(`--help: ${Math.round(quantile(await timeEach(11, () => runCli(['--help'])), 0.5))} ms`);
});
