import { configure, flush, stats } from '@agentdrift/sdk';
import { AGENT, type PromptVersion, research } from './agent.js';
import { World } from './simulation/world.js';

const RUNS: readonly PromptVersion[] = [...Array<'17'>(200).fill('17'), ...Array<'18'>(60).fill('18')];
const RUN_EVERY_MS = 45_000;
const DELIVERY_MS = 30_000;

export interface DemoOptions {
  endpoint?: string;
  apiKey?: string;
  /** The same seed gives the same runs under the same ids, which the server counts once. */
  seed?: number;
}

/** Sends 200 runs on prompt 17 and then 60 on prompt 18, the last of which ends now. Rejects unless all arrive. */
export async function runResearchAgent({ endpoint, apiKey, seed = 1 }: DemoOptions = {}): Promise<{
  agent: string;
  runs: number;
}> {
  const world = new World();
  const play = (index: number, atMs: number): void => {
    const runId = `research-${seed}-${String(index + 1).padStart(3, '0')}`;
    world.begin(runId, atMs);
    research(world, runId, RUNS[index]!);
  };

  // The last run is rehearsed, unrecorded, to learn how long it takes.
  configure({ endpoint, apiKey, clock: world.clock, enabled: false });
  play(RUNS.length - 1, 0);
  const firstStartMs = Date.now() - world.clock() - (RUNS.length - 1) * RUN_EVERY_MS;

  configure({ enabled: true });
  const sentBefore = stats().sent;
  for (const index of RUNS.keys()) play(index, firstStartMs + index * RUN_EVERY_MS);
  await flush(DELIVERY_MS);
  const runs = stats().sent - sentBefore;
  if (runs < RUNS.length) throw new Error(`Only ${runs} of ${RUNS.length} runs reached the server.`);
  return { agent: AGENT, runs };
}
