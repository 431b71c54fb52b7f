import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { Database } from '@agentdrift/platform';
import { AgentDirectory } from '@agentdrift/runs';
import { startFeature } from '@agentdrift/testbed/feature';
import {
  DeliveryService,
  DeliveryStats,
  IncidentService,
  IntegrationService,
  NotificationModule,
  RouteService,
  SilenceService,
} from '../src/index.js';
import { MINUTE, verdict } from './fixtures.js';

const CALLER = { project: { id: 1, name: 'default' }, actor: 'a test' };
const STOPPED = { silent_since: new Date(0).toISOString() };

let feature, receiver, host;
/** By the path of an integration's address: the bodies that it has accepted, and how it answers if it is broken. */
const [accepted, refusals] = [{}, {}];

beforeAll(async () => {
  receiver = createServer((request, response) => {
    const name = request.url.slice(1);
    void json(request).then((body) => {
      if (!refusals[name]) (accepted[name] ??= []).push(body);
      response.writeHead(...(refusals[name] ?? [200])).end();
    });
  });
  await once(receiver.listen(0, '127.0.0.1'), 'listening');
  host = `127.0.0.1:${receiver.address().port}`;
  feature = await startFeature([NotificationModule], { AGENTDRIFT_ALLOWED_HOSTS: host });
});
afterAll(async () => {
  await feature.stop();
  receiver.close();
});

async function eventually(check) {
  for (const deadline = Date.now() + 20_000; ; await sleep(50)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

/** An agent whose alerts go to one integration of the same name. */
async function agentWithIntegration(name, settings = { type: 'webhook' }) {
  const [database, routes] = [feature.get(Database), feature.get(RouteService)];
  const target = { ...settings, url: `http://${host}/${name}` };
  const { id } = (await feature.get(AgentDirectory).findOrCreate(1, [name])).get(name);
  await database.query(`INSERT INTO environments (agent_id, name) VALUES ($1, 'production')`, [id]);
  await feature.get(IntegrationService).create(CALLER, name, target);
  await routes.replace(CALLER, [{ agent: name, environment: '*', min_severity: 'low', integrations: [name] }]);
  const log = () => feature.get(DeliveryService).list(CALLER, { integration: name, agent: name, limit: 10, offset: 0 });
  return {
    target,
    log,
    states: async () => (await log()).map(({ notice, state }) => `${notice.type} ${state}`).reverse(),
    async judge(sequence, fields) {
      await database.query('UPDATE agents SET verdict_sequence = $2 WHERE id = $1', [id, sequence]);
      const published = Object.freeze([verdict({ agent: name, sequence, at: new Date().toISOString(), ...fields })]);
      await feature.get(IncidentService).receive(1, published);
    },
  };
}

it('pages once for a verdict that is delivered twice, and ends the same incident', async () => {
  const agent = await agentWithIntegration('twice');
  await Promise.all([agent.judge(1, STOPPED), agent.judge(1, STOPPED)]);
  await agent.judge(2, {});
  await eventually(async () =>
    expect(await agent.states()).toEqual(['data.missing delivered', 'data.resolved delivered']),
  );
  const [opened] = accepted.twice;
  expect(accepted.twice).toMatchObject([{ page: true }, { reason: 'resumed', incident: { id: opened.incident.id } }]);
});

it('only logs an alert under a silence, and sends it when the silence is ended', async () => {
  const [agent, silences] = [await agentWithIntegration('muted'), feature.get(SilenceService)];
  const asked = { agent: 'muted', environment: '*', comment: '', ends_at: Date.now() + 60 * MINUTE };
  const silence = await silences.create(CALLER, asked);
  expect(await silences.list(CALLER)).toEqual([silence]);
  await agent.judge(1, STOPPED);
  expect(await agent.states()).toEqual(['data.missing skipped']);
  await expect(silences.end({ project: { id: 2, name: 'other' } }, silence.id)).rejects.toThrow('has no silence');
  await silences.end(CALLER, silence.id);
  await eventually(async () =>
    expect(await agent.states()).toEqual(['data.missing skipped', 'data.missing delivered']),
  );
});

it('waits as long as Retry-After asks, but not once the integration is saved again', async () => {
  const agent = await agentWithIntegration('busy');
  refusals.busy = [429, { 'retry-after': '600' }];
  await agent.judge(1, STOPPED);
  await eventually(async () => expect(await agent.log()).toMatchObject([{ detail: 'It answered 429.', attempts: 1 }]));
  expect(Date.parse((await agent.log())[0].next_attempt_at)).toBeGreaterThan(Date.now() + 8 * MINUTE);
  expect(await feature.get(DeliveryStats).oldestPendingSeconds()).toBeGreaterThan(0);
  delete refusals.busy;
  await feature.get(IntegrationService).replace(CALLER, 'busy', agent.target);
  await eventually(async () =>
    expect(await agent.log()).toMatchObject([{ state: 'delivered', detail: null, attempts: 2 }]),
  );
});

it("resolves a deleted integration's open alerts, and then forgets its key", async () => {
  const agent = await agentWithIntegration('retired', { type: 'pagerduty', routing_key: 'k'.repeat(32) });
  const integrations = feature.get(IntegrationService);
  await agent.judge(1, STOPPED);
  await eventually(async () => expect(await agent.states()).toEqual(['data.missing delivered']));
  await expect(integrations.remove(CALLER, 'retired')).rejects.toThrow('is used by route 1');
  await feature.get(RouteService).replace(CALLER, []);
  await integrations.remove(CALLER, 'retired');
  await eventually(async () =>
    expect(await feature.get(Database).query(`SELECT FROM integrations WHERE type = 'pagerduty'`)).toEqual([]),
  );
  expect(accepted.retired.map(({ event_action }) => event_action)).toEqual(['trigger', 'resolve']);
});
