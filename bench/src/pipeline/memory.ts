import { spawnSync } from 'node:child_process';
import type { Deployment } from '@agentdrift/testbed';

/** The resident megabytes of the installation's largest process. */
export function largestProcessMb({ daemons }: Deployment): number {
  const pids = daemons.flatMap(({ daemon }) => daemon.pid ?? []).join(',');
  const { stdout } = spawnSync('ps', ['-o', 'rss=', '-p', pids], { encoding: 'utf8' });
  return Math.round(Math.max(...stdout.trim().split(/\s+/).map(Number)) / 1024);
}

/** Samples it every five seconds while `work` runs. */
export async function sampleMemory<T>(app: Deployment, work: Promise<T>): Promise<[T, number[]]> {
  const samples: number[] = [];
  const timer = setInterval(() => samples.push(largestProcessMb(app)), 5000);
  return [await work.finally(() => clearInterval(timer)), [...samples, largestProcessMb(app)]];
}
