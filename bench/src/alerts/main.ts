// The time from the deciding run's acknowledgement to the webhook, in both modes.
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import type { Deployment } from '@agentdrift/testbed';
import { loadDeployment, type Mode, MODES, REACHING_LOOPBACK, withDeployment } from '../pipeline/targets.js';
import { USUAL_SHAPE } from '../pipeline/workload.js';
import { quantile } from '../timing.js';
import { measureAlertLatency } from './latency.js';

const WARM_UP_MS = 10_000;

const { values } = parseArgs({
  options: {
    alerts: { type: 'string', default: '20' },
    mode: { type: 'string', default: MODES.join() },
    load: { type: 'string', default: '0' },
  },
});
const tracesPerSecond = Number(values.load);

async function measure(app: Deployment): Promise<number[]> {
  if (tracesPerSecond === 0) return measureAlertLatency(app, Number(values.alerts));
  const load = new AbortController();
  const loading = loadDeployment(app, 'http', USUAL_SHAPE, { until: { signal: load.signal }, tracesPerSecond });
  await sleep(WARM_UP_MS);
  const latencies = await measureAlertLatency(app, Number(values.alerts)).finally(() => load.abort());
  console.log(
    `         beside ${Math.round((await loading).perSecond)} traces/s from ${USUAL_SHAPE.agents} other agents:`,
  );
  return latencies;
}

console.log(`From the deciding run's acknowledgement to the webhook, over ${values.alerts} alerts`);
for (const mode of values.mode.split(',') as Mode[]) {
  const latencies = await withDeployment(mode, measure, REACHING_LOOPBACK);
  const at = (share: number): string => `${quantile(latencies, share).toFixed(0).padStart(5)} ms`;
  console.log(`${mode.padEnd(8)} median ${at(0.5)}   slowest ${at(1)}`);
}
