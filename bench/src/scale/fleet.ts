// Ten thousand quiet agents, and whether a second replica takes half the work.
import { MINUTE_MS } from '@agentdrift/contracts';
import { type ClusterDeployment, type Daemon, eventually, queryOnce } from '@agentdrift/testbed';
import { loadDeployment, withDeployment } from '../pipeline/targets.js';
import { USUAL_SHAPE } from '../pipeline/workload.js';
import { millisecondsOf } from '../timing.js';
import { timePages } from './pages.js';
import { Stopwatch } from './stopwatch.js';

const AGENTS = 10_000;
const RUNS_PER_AGENT = 40;
const REBALANCE_MS = 5000;

const seconds = (ms: number): string => `${(ms / 1000).toFixed(1)} s`;

await withDeployment(
  'local',
  async (app) => {
    const shape = { ...USUAL_SHAPE, agents: AGENTS };
    const clock = (): number => Date.now() - 20 * MINUTE_MS;
    const load = await loadDeployment(app, 'http', shape, { until: { traces: RUNS_PER_AGENT * AGENTS }, clock });
    console.log(
      `${AGENTS} agents: ${Math.round(load.perSecond)} traces/s, all judged ${load.judgedAfterSeconds.toFixed(1)} s later`,
    );
    const watch = await Stopwatch.on(app);
    for (const request of ['GET /agents?limit=50', 'GET /agents'])
      for (let done = 0; done < 40; done++) await watch.call(request, undefined, request);
    await timePages(watch, AGENTS);
    console.log('p95 in ms:', watch.timings);

    const evaluations = (): number[] =>
      [...app.logs.matchAll(/"ms":(\d+),"msg":"evaluated"/g)].map(([, ms]) => Number(ms));
    const before = evaluations().length;
    await eventually(() => evaluations()[before + 1]!.toFixed());
    console.log(`one evaluation: ${seconds(evaluations()[before + 1]!)}`);

    // This is what an evaluation asks for when every agent is pinned and has had runs in the last two hours.
    await queryOnce(app.databaseUrl, 'UPDATE agents SET look_wanted_at = now()');
    const waiting =
      'SELECT pg_sleep(0.2) FROM (SELECT FROM agents WHERE look_wanted_at IS NOT NULL LIMIT 1) AS waiting';
    const taken = await millisecondsOf(async () => {
      while ((await queryOnce(app.databaseUrl, waiting)).length > 0);
    });
    console.log(`a look at every agent: ${seconds(taken)}`);
  },
  { AGENTDRIFT_LOG_LEVEL: 'debug', AGENTDRIFT_EVALUATION_SECONDS: '10' },
);

async function consumed(daemon: Daemon): Promise<number> {
  const metrics = await (await fetch(`${daemon.internalUrl}/metrics`)).text();
  return [...metrics.matchAll(/^agentdrift_consumed_items_total\S* (\d+)/gm)].reduce(
    (sum, [, items]) => sum + Number(items),
    0,
  );
}

await withDeployment(
  'cluster',
  async (app) => {
    const services = ['fingerprinter', 'detector'] as const;
    for (const service of services) await (app as ClusterDeployment).addReplica(service);
    await new Promise((resolve) => setTimeout(resolve, REBALANCE_MS));
    await loadDeployment(app, 'http', USUAL_SHAPE, { until: { traces: 100_000 } });
    for (const name of services) {
      const shares = await Promise.all(
        app.daemons.filter(({ service }) => service === name).map(({ daemon }) => consumed(daemon)),
      );
      console.log(`runs taken by each ${name}: ${shares.join(' and ')}`);
    }
  },
  { AGENTDRIFT_METRICS_PORT: '0' },
);
