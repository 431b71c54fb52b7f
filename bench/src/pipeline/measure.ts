import { sampleMemory } from './memory.js';
import { processorSeconds } from './processor-time.js';
import type { WayIn } from './senders.js';
import { discardRate, loadDeployment, type Mode, withDeployment } from './targets.js';
import type { Shape } from './workload.js';

const LONGEST_DISCARD_SECONDS = 15;

const rate = (name: string, perSecond: number): string =>
  `${name.padEnd(18)}${Math.round(perSecond).toLocaleString('en-US').padStart(9)} traces/s`;

const listed = (entries: Iterable<[string, string | number]>): string =>
  Array.from(entries, (entry) => entry.join(' ')).join(', ');

/** Prints end-to-end throughput in each mode, with its cost; over HTTP, beside a server that only parses. */
export async function measure(shape: Shape, wayIn: WayIn, modes: readonly Mode[], seconds: number): Promise<void> {
  const ceiling = wayIn === 'http' ? await discardRate(shape, Math.min(seconds, LONGEST_DISCARD_SECONDS)) : undefined;
  if (ceiling) console.log(rate('parse and discard', ceiling));
  for (const mode of modes.filter((mode) => mode === 'cluster' || wayIn !== 'kafka')) {
    await withDeployment(mode, async (app) => {
      const before = processorSeconds(app);
      const [{ traces, perSecond, judgedAfterSeconds }, memory] = await sampleMemory(
        app,
        loadDeployment(app, wayIn, shape, { until: { seconds } }),
      );
      const perCore = Array.from(processorSeconds(app), ([name, after]): [string, number] => [
        name,
        Math.round(traces / (after - (before.get(name) ?? 0))),
      ]);
      const share = ceiling ? `, ${((100 * perSecond) / ceiling).toFixed(1)}%` : '';
      console.log(`${rate(mode, perSecond)}${share}; all judged ${judgedAfterSeconds.toFixed(1)} s later`);
      console.log(`  traces for each CPU second: ${listed(perCore)}`);
      console.log(`  most MB in each quarter of the time: ${listed(memory)}`);
    });
  }
}
