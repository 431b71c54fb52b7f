import { spawnSync } from 'node:child_process';
import type { Deployment } from '@agentdrift/testbed';

const SAMPLE_MS = 2000;
const QUARTERS = [0, 1, 2, 3];

function residentMb({ daemons }: Deployment): Map<string, number> {
  const pids = daemons.map(({ daemon }) => daemon.pid).join(',');
  const { stdout } = spawnSync('ps', ['-o', 'pid=,rss=', '-p', pids], { encoding: 'utf8' });
  const kilobytes = new Map(Array.from(stdout.matchAll(/(\d+) +(\d+)/g), ([, pid, rss]) => [Number(pid), Number(rss)]));
  return new Map(daemons.map(({ service, daemon }) => [service, Math.round(kilobytes.get(daemon.pid!)! / 1024)]));
}

/** Gives each service's most resident megabytes in each quarter of the time that `work` takes. */
export async function sampleMemory<T>(app: Deployment, work: Promise<T>): Promise<[T, Map<string, string>]> {
  const samples = [residentMb(app)];
  const timer = setInterval(() => samples.push(residentMb(app)), SAMPLE_MS);
  const result = await work.finally(() => clearInterval(timer));
  const quarters = QUARTERS.map((quarter) =>
    samples.filter((_, at) => Math.floor((QUARTERS.length * at) / samples.length) === quarter),
  );
  const peaks = (service: string): string =>
    quarters.map((some) => Math.max(0, ...some.map((sample) => sample.get(service)!))).join('/');
  return [result, new Map(app.daemons.map(({ service }) => [service, peaks(service)]))];
}
