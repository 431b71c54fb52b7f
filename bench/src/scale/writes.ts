import { randomUUID } from 'node:crypto';
import { DAY_MS, type DeliveryList, HOUR_MS, isoTime, type RunList, type SignInLink } from '@agentdrift/contracts';
import { driftedAgent } from '../alerts/changing-agent.js';
import { someAgent, VERSIONS } from './reads.js';
import type { Stopwatch } from './stopwatch.js';

async function manageAccess(watch: Stopwatch, name: string): Promise<void> {
  await watch.call('POST /projects', { name });
  await watch.call(`PATCH /projects/${name}`, { traces_per_second: 2000 });
  const key = await watch.call('POST /keys', { name, role: 'viewer' });
  await watch.call(`DELETE /keys/${key.id}`);
  const member = await watch.call('POST /members', { kind: 'group', name, role: 'viewer' });
  await watch.call(`DELETE /members/${member.id}`);
  const { url } = await watch.call<SignInLink>('POST /auth/links', {});
  await watch.call('POST /auth/link', { token: url.split('token=')[1] });
  await watch.call('POST /auth/sign-out');
  await watch.call('PATCH /privacy', { retention: { trace_days: 90 } });
}

async function manageAlerts(watch: Stopwatch, name: string, url: string): Promise<void> {
  await watch.call('POST /integrations', { name, type: 'webhook', url });
  await watch.call(`PUT /integrations/${name}`, { type: 'webhook', url });
  await watch.call(`POST /integrations/${name}/test`);
  const { deliveries } = await watch.app.get<DeliveryList>(`/deliveries?integration=${name}`);
  await watch.call(`POST /deliveries/${deliveries[0]!.id}/redeliver`);
  await watch.call('PUT /alert-routes', { routes: [{ integrations: [name] }] });
  await watch.call('PUT /alert-routes', { routes: [] });
  await watch.call(`DELETE /integrations/${name}`);
  const silence = await watch.call('POST /silences', { agent: name, ends_at: isoTime(Date.now() + HOUR_MS) });
  await watch.call(`DELETE /silences/${silence.id}`);
}

async function operateAgent(watch: Stopwatch, agent: string): Promise<void> {
  const path = `/agents/${agent}`;
  await watch.call(`PATCH ${path}/settings`, { realert_minutes: 120 });
  await watch.call(`POST ${path}/releases`, { field: 'prompt_version', value: '8' });
  await watch.call(`POST ${path}/baseline`, { from: isoTime(Date.now() - 30 * DAY_MS) });
  await watch.call(`DELETE ${path}/baseline`);
  const metadata = { ...VERSIONS, agent, api_key: watch.app.adminKey, inconclusive: 'continue' };
  await watch.call('POST /gates/flagger', { metadata });
  const { runs } = await watch.app.get<RunList>(`${path}/runs?limit=1`);
  await watch.call(`POST /runs/${runs[0]!.run_id}/scores`, { eval_score: Math.random() });
}

/** One round of the requests that change something, and of reading an episode. */
export async function timeWrites(watch: Stopwatch, agents: number, webhookUrl: string): Promise<void> {
  await manageAccess(watch, randomUUID());
  await manageAlerts(watch, randomUUID(), webhookUrl);
  await operateAgent(watch, someAgent(agents));
  const { episodeId } = await driftedAgent(watch.app);
  await watch.call(`GET /episodes/${episodeId}`);
  await watch.call(`POST /episodes/${episodeId}/accept`);
}
