import { randomInt } from 'node:crypto';
import { DAY_MS, isoTime, type RunList } from '@agentdrift/contracts';
import { agentName } from '../pipeline/workload.js';
import type { Stopwatch } from './stopwatch.js';

const TIMES = { main: 200, other: 20 };
export const VERSIONS = { field: 'agent_version', a: '1.4.2', b: '1.4.3' };
export const VERSIONS_QUERY = new URLSearchParams(VERSIONS).toString();

export const someAgent = (agents: number): string => agentName(randomInt(agents));

/** Each is read once before it is timed. */
async function timeReads(watch: Stopwatch, times: number, paths: [name: string, path: () => string][]): Promise<void> {
  for (const [name, path] of paths) {
    await watch.app.get(path());
    for (let done = 0; done < times; done++) await watch.call(`GET ${path()}`, undefined, name);
  }
}

/** The reads that people wait for, over agents and runs picked at random. */
export async function timeMainReads(watch: Stopwatch, agents: number): Promise<void> {
  const agent = (): string => `/agents/${someAgent(agents)}`;
  const { runs } = await watch.app.get<RunList>(`${agent()}/runs?limit=1000`);
  await timeReads(watch, TIMES.main, [
    ['GET /agents', () => '/agents'],
    ['GET /agents/{name}/drift', () => `${agent()}/drift`],
    ['GET /agents/{name}/compare', () => `${agent()}/compare?${VERSIONS_QUERY}`],
    ['GET /agents/{name}/series, 30 days', () => `${agent()}/series?from=${isoTime(Date.now() - 30 * DAY_MS)}`],
    ['GET /agents/{name}/runs', () => `${agent()}/runs?limit=50`],
    ['GET /runs/{run_id}', () => `/runs/${runs[randomInt(runs.length)]!.run_id}`],
  ]);
}

/** Every other GET that needs no id, but for exports and sign-in; and runs by filter. */
export async function timeOtherReads(watch: Stopwatch, agents: number): Promise<void> {
  const routes = watch.routes.filter(
    (route) => route.startsWith('GET ') && !/id\}|export|oidc|\/(agents|drift|compare|runs)$/.test(route),
  );
  const filtered = ['tool=search', 'status=error', 'metadata=tenant=nobody'].map(
    (filter) => `GET /agents/{name}/runs?${filter}`,
  );
  const pathOf = (route: string): string =>
    route.slice(4).replace('{name}', someAgent(agents)) + (route.endsWith('/gate') ? `?${VERSIONS_QUERY}` : '');
  await timeReads(
    watch,
    TIMES.other,
    [...routes, ...filtered].map((route) => [route, () => pathOf(route)]),
  );
}
