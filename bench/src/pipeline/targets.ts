import { fileURLToPath } from 'node:url';
import {
  ClusterDeployment,
  Daemon,
  type Deployment,
  freePort,
  LocalDeployment,
  startInfrastructure,
} from '@agentdrift/testbed';
import pg from 'pg';
import { drive, httpSenders, type Load } from './load.js';
import { JSON_TYPE, sendersFor, type WayIn } from './senders.js';
import { type Shape, wireBodies } from './workload.js';

export const MODES = ['local', 'cluster'] as const;
export type Mode = (typeof MODES)[number];

/** What a deployment has to be started with, to call a benchmark's webhook or provider. */
export const REACHING_LOOPBACK = { AGENTDRIFT_ALLOWED_HOSTS: '127.0.0.1' };

/** Sending may be this many traces ahead of those that are stored, which bounds a cluster's lag. */
const MAX_AHEAD = 30_000;

export async function discardRate(shape: Shape, seconds: number): Promise<number> {
  const port = await freePort();
  const script = fileURLToPath(new URL('./discard-server.js', import.meta.url));
  const server = await new Daemon([process.execPath, script, String(port)], port).start();
  const senders = httpSenders(`http://127.0.0.1:${port}/`, JSON_TYPE, () => wireBodies(shape));
  return (await drive({ senders, batch: shape.batch, until: { seconds } }).finally(() => server.stop())).perSecond;
}

/** Runs `work` on a new, empty installation with default settings but for `variables`, and on servers of its own. */
export async function withDeployment<T>(
  mode: Mode,
  work: (app: Deployment) => Promise<T>,
  variables: Record<string, string> = {},
): Promise<T> {
  const servers = mode === 'cluster' ? await startInfrastructure() : undefined;
  try {
    const app = await (servers ? ClusterDeployment.start(servers, variables) : LocalDeployment.start(variables));
    return await work(app).finally(() => app.dispose());
  } finally {
    await servers?.stop();
  }
}

/**
 * Traces a second, from the first send until every run is counted and can be queried, and how many seconds more it took
 * until the watch had seen them all.
 */
export async function loadDeployment(
  app: Deployment,
  wayIn: WayIn,
  shape: Shape,
  { clock = Date.now, ...limits }: Pick<Load, 'until' | 'tracesPerSecond'> & { clock?: () => number },
): Promise<{ traces: number; perSecond: number; judgedAfterSeconds: number }> {
  const { senders, close } = await sendersFor(app, wayIn, shape, clock);
  const database = new pg.Client(app.databaseUrl);
  await database.connect();
  const count = async (sql: string): Promise<number> =>
    Number((await database.query<{ runs: string }>(`SELECT ${sql} AS runs`)).rows[0]!.runs);
  const own = "agents WHERE name LIKE 'agent-%'";
  const waiting = `(SELECT coalesce(sum(runs), 0) FROM (SELECT agent_id, sum(run_delta) AS runs FROM arrivals GROUP BY 1) AS queued
    WHERE agent_id IN (SELECT id FROM ${own}))`;
  try {
    const finished = (): Promise<number> => count(`(SELECT coalesce(sum(runs), 0) FROM ${own}) + ${waiting}`);
    const result = await drive({ senders, batch: shape.batch, finished, mostAhead: MAX_AHEAD, ...limits });
    const countedAt = performance.now();
    while (!limits.until.signal && (await count(waiting)) > 0) await database.query('SELECT pg_sleep(0.1)');
    return { ...result, judgedAfterSeconds: (performance.now() - countedAt) / 1000 };
  } finally {
    await Promise.all([database.end(), close?.()]);
  }
}
