import { randomInt } from 'node:crypto';
import { DAY_MS, isoTime, type RunList } from '@agentdrift/contracts';
import type { Deployment } from '@agentdrift/testbed';
import { quantile, timeEach } from '../timing.js';

const TIMES = 100;

/** The 95th percentile of each kind of read in milliseconds, over agents and runs picked at random. */
export async function timeReads(app: Deployment, agents: number): Promise<Record<string, number>> {
  const agent = (): string => `/agents/agent-${String(randomInt(agents)).padStart(5, '0')}`;
  const { runs } = await app.get<RunList>(`${agent()}/runs?limit=1000`);
  const reads: Record<string, () => string> = {
    'agent list': () => '/agents',
    'drift report': () => `${agent()}/drift`,
    compare: () => `${agent()}/compare?field=agent_version&a=1.4.2&b=1.4.3`,
    '30-day chart': () => `${agent()}/series?from=${isoTime(Date.now() - 30 * DAY_MS)}`,
    'page of runs': () => `${agent()}/runs?limit=50`,
    'one run': () => `/runs/${runs[randomInt(runs.length)]!.run_id}`,
  };
  const percentiles: Record<string, number> = {};
  for (const [name, path] of Object.entries(reads)) {
    percentiles[name] = Number(quantile(await timeEach(TIMES, () => app.get(path())), 0.95).toFixed(1));
  }
  return percentiles;
}
