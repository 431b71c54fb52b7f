// End-to-end throughput for one shape of traffic.
import { parseArgs } from 'node:util';
import { measure } from './measure.js';
import { readRecorded } from './recorded.js';
import type { WayIn } from './senders.js';
import { type Mode, MODES } from './targets.js';
import { USUAL_SHAPE } from './workload.js';

const { values, positionals: files } = parseArgs({
  allowPositionals: true,
  options: {
    seconds: { type: 'string', default: '60' },
    kilobytes: { type: 'string', default: String(USUAL_SHAPE.kilobytes) },
    batch: { type: 'string', default: String(USUAL_SHAPE.batch) },
    agents: { type: 'string', default: String(USUAL_SHAPE.agents) },
    via: { type: 'string', default: 'http' },
    mode: { type: 'string', default: MODES.join() },
  },
});
const { kilobytes, batch, agents, via, seconds } = values;
const recorded = files.length > 0 ? readRecorded(files) : undefined;

const traces = recorded ? `${recorded.length} recorded` : `${kilobytes} KB`;
console.log(`${traces} traces in batches of ${batch} over ${agents} agents, by ${via}, for ${seconds} s`);
await measure(
  { kilobytes: Number(kilobytes), batch: Number(batch), agents: Number(agents), recorded },
  via as WayIn,
  values.mode.split(',') as Mode[],
  Number(seconds),
);
