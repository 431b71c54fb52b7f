// The same OTLP load against local mode and against peers that are installed apart.
import { parseArgs } from 'node:util';
import { loadDeployment, withDeployment } from '../pipeline/targets.js';
import { SPANS_PER_TRACE, USUAL_SHAPE } from '../pipeline/workload.js';
import { jaegerRate, phoenixRate } from './peers.js';

const { values } = parseArgs({
  options: { phoenix: { type: 'string' }, jaeger: { type: 'string' }, seconds: { type: 'string', default: '60' } },
});
const seconds = Number(values.seconds);
const spans = (tracesPerSecond: number): string =>
  `${Math.round(tracesPerSecond * SPANS_PER_TRACE).toLocaleString('en-US')} spans/s`;

const { perSecond: ours } = await withDeployment('local', (app) =>
  loadDeployment(app, 'otlp', USUAL_SHAPE, { until: { seconds } }),
);
console.log(`Agent Drift: ${spans(ours)}`);
for (const [name, program, rateOf] of [
  ['Phoenix', values.phoenix, phoenixRate],
  ['Jaeger', values.jaeger, jaegerRate],
] as const) {
  const theirs = program === undefined ? undefined : await rateOf(program, USUAL_SHAPE, seconds);
  console.log(
    theirs === undefined
      ? `${name}: not run; name its program with --${name.toLowerCase()}`
      : `${name}: ${spans(theirs)}; Agent Drift is ${(ours / theirs).toFixed(2)} times as fast`,
  );
}
