import { configure, flush, stats } from '@agentdrift/sdk';
import { AGENT, type PromptVersion, research } from './agent.js';
import { NEIGHBOURS, playNeighbour } from './fleet.js';
import { World } from './simulation/world.js';

const RUNS: readonly PromptVersion[] = [...Array<'17'>(200).fill('17'), ...Array<'18'>(60).fill('18')];
const RUN_EVERY_MS = 45_000;
const DELIVERY_MS = 30_000;
const RUNS_PER_FLUSH = 250;

export interface DemoOptions {
  endpoint?: string;
  apiKey?: string;
  /** The same seed gives the same runs under the same ids, which the server counts once. */
  seed?: number;
}

async function deliver(sentBefore: number, expected: number): Promise<void> {
  await flush(DELIVERY_MS);
  const runs = stats().sent - sentBefore;
  if (runs < expected) throw new Error(`Only ${runs} of ${expected} runs reached the server.`);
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
  await deliver(sentBefore, RUNS.length);
  return { agent: AGENT, runs: RUNS.length };
}

/** Sends up to four days of history, ending now, for three more agents: stable, silently changed, and new. */
export async function runNeighbours({ endpoint, apiKey, seed = 1 }: DemoOptions = {}): Promise<void> {
  const world = new World();
  configure({ endpoint, apiKey, clock: world.clock, enabled: true });
  const endMs = Date.now();
  for (const neighbour of NEIGHBOURS) {
    const sentBefore = stats().sent;
    for (let number = 1; number <= neighbour.runs; number++) {
      const runId = `${neighbour.agent}-${seed}-${number}`;
      const ageMs = (neighbour.runs - number + 0.2) * neighbour.everyMs;
      world.begin(runId, endMs - ageMs);
      playNeighbour(world, neighbour, runId, ageMs);
      if (number % RUNS_PER_FLUSH === 0 || number === neighbour.runs) await deliver(sentBefore, number);
    }
  }
}
