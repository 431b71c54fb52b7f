import { randomInt } from 'node:crypto';
import { DAY_MS, isoTime, type RunList } from '@agentdrift/contracts';
import type { Deployment } from '@agentdrift/testbed';
import { agentName } from '../pipeline/workload.js';
import { percentiles, type Timings } from '../timing.js';

const TIMES = { main: 200, other: 20 };
export const VERSIONS = { field: 'agent_version', a: '1.4.2', b: '1.4.3' };
export const VERSIONS_QUERY = new URLSearchParams(VERSIONS).toString();

export const someAgent = (agents: number): string => agentName(randomInt(agents));

const reading = (app: Deployment, paths: Record<string, () => string>): Record<string, () => Promise<unknown>> =>
  Object.fromEntries(Object.entries(paths).map(([name, path]) => [name, () => app.get(path())]));

/** The reads that people wait for, over agents and runs picked at random. */
export async function timeMainReads(app: Deployment, agents: number): Promise<Timings> {
  const agent = (): string => `/agents/${someAgent(agents)}`;
  const { runs } = await app.get<RunList>(`${agent()}/runs?limit=1000`);
  const paths = {
    'agent list': () => '/agents',
    'drift report': () => `${agent()}/drift`,
    compare: () => `${agent()}/compare?${VERSIONS_QUERY}`,
    '30-day chart': () => `${agent()}/series?from=${isoTime(Date.now() - 30 * DAY_MS)}`,
    'page of runs': () => `${agent()}/runs?limit=50`,
    'one run': () => `/runs/${runs[randomInt(runs.length)]!.run_id}`,
  };
  return percentiles(TIMES.main, reading(app, paths));
}

/** Every GET in the server's OpenAPI document that needs no id, but for exports and sign-in; and runs by filter. */
export async function timeOtherReads(app: Deployment, agents: number): Promise<Timings> {
  const document = (await (await fetch(`${app.url}/openapi.json`)).json()) as { paths: Record<string, object> };
  const routes = Object.entries(document.paths)
    .flatMap(([path, methods]) => ('get' in methods ? (/^\/api\/v1(.*)/.exec(path)?.[1] ?? []) : []))
    .filter((path) => !/id\}|export|oidc|\/(agents|drift|compare|runs)$/.test(path))
    .map((path) => (path.endsWith('/gate') ? `${path}?${VERSIONS_QUERY}` : path));
  const filtered = ['tool=search', 'status=error', 'metadata=tenant=nobody'].map(
    (filter) => `/agents/{name}/runs?${filter}`,
  );
  const paths = [...routes, ...filtered].map((path) => [path, () => path.replace('{name}', someAgent(agents))]);
  return percentiles(TIMES.other, reading(app, Object.fromEntries(paths) as Record<string, () => string>));
}
