// End-to-end throughput with one thing at a time changed from the usual traffic.
import { parseArgs } from 'node:util';
import { measure } from './measure.js';
import type { WayIn } from './senders.js';
import { type Mode, MODES } from './targets.js';
import { type Shape, USUAL_SHAPE } from './workload.js';

const CHANGES: Record<string, Partial<Shape> & { via?: WayIn }> = {
  '10 KB traces': { kilobytes: 10 },
  'batches of 1': { batch: 1 },
  'batches of 500': { batch: 500 },
  'one busy agent': { agents: 1 },
  OTLP: { via: 'otlp' },
  'a Kafka producer': { via: 'kafka' },
  'one process on the TypeScript SDK': { via: 'typescript', batch: 2000 },
  'one process on the Python SDK': { via: 'python', batch: 2000 },
};

const { values } = parseArgs({
  options: { seconds: { type: 'string', default: '60' }, mode: { type: 'string', default: MODES.join() } },
});
for (const [name, { via = 'http', ...change }] of Object.entries(CHANGES)) {
  console.log(`\n${name}`);
  await measure({ ...USUAL_SHAPE, ...change }, via, values.mode.split(',') as Mode[], Number(values.seconds));
}
