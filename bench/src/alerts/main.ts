// The time from the deciding run's acknowledgement to the webhook, in both modes.
import { parseArgs } from 'node:util';
import { type Mode, MODES, withDeployment } from '../pipeline/targets.js';
import { quantile } from '../timing.js';
import { ALERT_VARIABLES, measureAlertLatency } from './latency.js';

const { values } = parseArgs({
  options: { alerts: { type: 'string', default: '20' }, mode: { type: 'string', default: MODES.join() } },
});

console.log(`From the deciding run's acknowledgement to the webhook, over ${values.alerts} alerts`);
for (const mode of values.mode.split(',') as Mode[]) {
  const latencies = await withDeployment(
    mode,
    (app) => measureAlertLatency(app, Number(values.alerts)),
    ALERT_VARIABLES,
  );
  const at = (share: number): string => `${quantile(latencies, share).toFixed(0).padStart(5)} ms`;
  console.log(`${mode.padEnd(8)} median ${at(0.5)}   slowest ${at(1)}`);
}
