import type { Fingerprint } from '@agentdrift/contracts';
import type { RunningFeature } from '@agentdrift/testbed/feature';
import { fingerprintTrace } from '@agentdrift/traces';
import { AgentDirectory, type EnvironmentRef } from '../src/index.js';
import type { StoredRun } from '../src/storage/run-store.js';

export const PROJECT = 1;
export const START = Date.UTC(2026, 0, 1);

export type TestEnvironment = EnvironmentRef & { agentId: number };

let agents = 0;

/** The environments of a new agent. */
export async function newEnvironments(feature: RunningFeature, names = ['production']): Promise<TestEnvironment[]> {
  const [directory, agent] = [feature.get(AgentDirectory), `agent-${++agents}`];
  const agentId = (await directory.findOrCreate(PROJECT, [agent])).get(agent)!.id;
  const environments = [];
  for (const name of names)
    environments.push({ id: await directory.openEnvironment(agentId, name), name, agent, agentId });
  return environments;
}

export function sampleRun(
  { id, agent, name }: EnvironmentRef,
  runId: string,
  fields: Partial<Fingerprint> = {},
): StoredRun {
  return {
    fingerprint: { ...fingerprintTrace({ run_id: runId, agent, versions: {} }, START), environment: name, ...fields },
    block_id: 1,
    revision: 0,
    counted: true,
    environmentId: id,
    statedStart: null,
    segmentBy: null,
  };
}

export const idsOf = (runs: readonly Pick<StoredRun, 'fingerprint'>[]): string[] =>
  runs.map(({ fingerprint }) => fingerprint.run_id);
