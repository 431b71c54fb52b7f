import { setTimeout as sleep } from 'node:timers/promises';
import type { ErasureView, NewErasure, ResealProgress, RunList } from '@agentdrift/contracts';
import { type Deployment, LocalDeployment } from '@agentdrift/testbed';
import { agentName, offsetsOf } from '../pipeline/workload.js';
import type { Stopwatch } from './stopwatch.js';

const POLL_MS = 100;

async function linesIn(app: Deployment, path: string): Promise<number> {
  const response = await fetch(`${app.url}/api/v1${path}`, { headers: { authorization: `Bearer ${app.adminKey}` } });
  if (!response.ok) throw new Error(`GET ${path} answered ${response.status}`);
  let lines = 0;
  for await (const chunk of response.body as AsyncIterable<Uint8Array>)
    lines += offsetsOf(Buffer.from(chunk), '\n').length;
  return lines;
}

export async function timeExports(watch: Stopwatch): Promise<void> {
  for (const path of [`/export?agent=${agentName(0)}`, '/export', '/audit/export']) {
    console.log(`GET ${path}: ${await watch.time(`GET ${path}`, () => linesIn(watch.app, path))} lines`);
  }
  await watch.run('export', agentName(0));
}

/** A cluster's keys come from its settings, so there the pass finds nothing to encrypt again. */
export async function timeKeyRotation(watch: Stopwatch): Promise<void> {
  if (watch.app instanceof LocalDeployment) await watch.call('POST /encryption-keys');
  await watch.time('re-encrypting', async () => {
    while (!(await watch.call<ResealProgress>('POST /encryption-keys/re-encrypt')).done);
  });
}

/** From the request until each is done. The agent that it erases is the last. */
export async function timeErasures(watch: Stopwatch, agents: number): Promise<void> {
  const agent = agentName(agents - 1);
  const { runs } = await watch.app.get<RunList>(`/agents/${agent}/runs?limit=1`);
  const subjects: NewErasure[] = [
    { kind: 'run', run_id: runs[0]!.run_id },
    { kind: 'metadata', key: 'tenant', value: 'nobody' },
    { kind: 'agent', agent },
  ];
  for (const subject of subjects) {
    await watch.time(`erasing by ${subject.kind}`, async () => {
      const { id } = await watch.call('POST /erasures', subject);
      while ((await watch.call<ErasureView>(`GET /erasures/${id}`)).status !== 'done') await sleep(POLL_MS);
    });
  }
}
