// End-to-end throughput in both modes, beside a server that only parses.
import { parseArgs } from 'node:util';
import { sampleMemory } from './memory.js';
import { processorSeconds } from './processor-time.js';
import { discardRate, loadDeployment, type Mode, MODES, type WayIn, withDeployment } from './targets.js';
import { SPANS_PER_TRACE } from './workload.js';

const LONGEST_DISCARD_SECONDS = 15;

const { values } = parseArgs({
  options: {
    seconds: { type: 'string', default: '60' },
    kilobytes: { type: 'string', default: '2' },
    batch: { type: 'string', default: '100' },
    agents: { type: 'string', default: '100' },
    via: { type: 'string', default: 'http' },
    mode: { type: 'string', default: MODES.join() },
  },
});
const seconds = Number(values.seconds);
const shape = { kilobytes: Number(values.kilobytes), batch: Number(values.batch), agents: Number(values.agents) };
const wayIn = values.via as WayIn;
const modes = (values.mode.split(',') as Mode[]).filter((mode) => mode === 'cluster' || wayIn !== 'kafka');

const count = (value: number): string => Math.round(value).toLocaleString('en-US').padStart(9);
const rates = (name: string, perSecond: number): string =>
  `${name.padEnd(18)}${count(perSecond)} traces/s ${count(perSecond * SPANS_PER_TRACE)} spans/s`;

console.log(
  `${shape.kilobytes} KB traces in batches of ${shape.batch} over ${shape.agents} agents, by ${wayIn}, for ${seconds} s`,
);
const ceiling = await discardRate(shape, Math.min(seconds, LONGEST_DISCARD_SECONDS));
console.log(rates('parse and discard', ceiling));
for (const mode of modes) {
  const { perSecond, judgedAfterSeconds, memory, perCore } = await withDeployment(mode, async (app) => {
    const before = processorSeconds(app);
    const [result, memory] = await sampleMemory(app, loadDeployment(app, wayIn, shape, { until: { seconds } }));
    const perCore = [...processorSeconds(app)].map(
      ([name, after]) => `${name} ${Math.round(result.traces / (after - (before.get(name) ?? 0)))}`,
    );
    return { ...result, memory, perCore };
  });
  const share = `${((100 * perSecond) / ceiling).toFixed(1)}%`.padStart(6);
  const halves = [memory.slice(0, Math.ceil(memory.length / 2)), memory.slice(Math.floor(memory.length / 2))].map(
    (half) => Math.max(...half),
  );
  console.log(
    `${rates(mode, perSecond)} ${share}   all judged ${judgedAfterSeconds.toFixed(1)} s later;`,
    `largest process ${halves[0]} MB in the first half, ${halves[1]} MB in the second`,
  );
  console.log(`  traces for each CPU second: ${perCore.join(', ')}`);
}
