import { noticeSchema } from '@agentdrift/contracts';
import { eventually, queryOnce, Receiver } from '@agentdrift/testbed';
import { calmAgent, expectSoon, succeed } from './support/alerts.js';
import { deploy, describeWithServers } from './support/deploy.js';

const [OLD_KEY, NEW_KEY] = ['old', 'new'].map((word) => word.padEnd(32, '0'));

describeWithServers('alerts whose circumstances change on the way', () => {
  let app;
  const receiver = new Receiver();
  beforeAll(async () => {
    await receiver.start();
    app = await deploy({ AGENTDRIFT_ALLOWED_HOSTS: '127.0.0.1' });
    await succeed(app, 'POST', '/integrations', {
      name: 'elsewhere',
      type: 'webhook',
      url: receiver.url('/elsewhere'),
    });
  });
  afterAll(() => receiver.stop());

  const pagerDuty = (name, routing_key = OLD_KEY) => ({
    type: 'pagerduty',
    url: receiver.url(`/${name}`),
    routing_key,
  });
  const logOf = (name) => async () => (await app.get(`/deliveries?integration=${name}`)).deliveries.reverse();
  const sql = (text) => queryOnce(app.databaseUrl, text);

  /** A drifting agent with a PagerDuty of the same name, which answers with `pager.status`. */
  async function drifting(name, status = 202, ...others) {
    const pager = { status, taken: [] };
    receiver.answers.set(`/${name}`, (response, { body }) => {
      if (pager.status === 202) pager.taken.push(JSON.parse(body));
      response.writeHead(pager.status).end();
    });
    await succeed(app, 'POST', '/integrations', { name, ...pagerDuty(name) });
    const agent = await calmAgent(app, name, { alert_integrations: [name, ...others] });
    await agent.drift();
    await expectSoon(logOf(name), [status === 202 ? { state: 'delivered' } : { detail: `It answered ${status}.` }]);
    return { agent, pager, taken: () => pager.taken };
  }

  async function expectOpenedAndResolved(taken) {
    const [opened, resolved] = await expectSoon(taken, [{ event_action: 'trigger' }, { event_action: 'resolve' }]);
    expect(resolved).toMatchObject({ dedup_key: opened.dedup_key, routing_key: OLD_KEY });
  }

  async function silence(name) {
    const { id } = await succeed(app, 'POST', '/silences', { agent: name, ends_at: new Date(Date.now() + 3_600_000) });
    await expectSoon(logOf(name), [{ state: 'skipped', detail: expect.stringContaining('Silenced') }]);
    return () => succeed(app, 'DELETE', `/silences/${id}`);
  }

  it.concurrent('holds a retry back during a silence, and pages after it', async () => {
    const { pager, taken } = await drifting('retried', 503);
    const endSilence = await silence('retried');
    pager.status = 202;
    await endSilence();
    await expectSoon(taken, [{ event_action: 'trigger' }]);
    await expectSoon(logOf('retried'), [
      { state: 'skipped' },
      { state: 'delivered', notice: { cause: 'opened', count: 1 } },
    ]);
  });

  it.concurrent('never pages for a retry whose incident ends within the silence', async () => {
    const { agent, pager, taken } = await drifting('brief', 503);
    await silence('brief');
    pager.status = 202;
    await agent.save({ monitor: false });
    await expectSoon(taken, [{ event_action: 'resolve' }]);
  });

  it.concurrent('redelivers during a silence when asked to', async () => {
    const { taken } = await drifting('asked');
    await succeed(app, 'POST', '/silences', { agent: 'asked', ends_at: new Date(Date.now() + 3_600_000) });
    await succeed(app, 'POST', `/deliveries/${(await logOf('asked')())[0].id}/redeliver`);
    await expectSoon(taken, [{ event_action: 'trigger' }, { event_action: 'trigger' }]);
  });

  it.concurrent('resolves under the old routing key, and pages and later resolves under the new', async () => {
    const { agent, taken } = await drifting('rekeyed');
    const under = (key) => () => taken().filter(({ routing_key }) => routing_key === key);
    await succeed(app, 'PUT', '/integrations/rekeyed', pagerDuty('rekeyed'));
    await succeed(app, 'PUT', '/integrations/rekeyed', pagerDuty('rekeyed', NEW_KEY));
    await expectOpenedAndResolved(under(OLD_KEY));
    await expectSoon(under(NEW_KEY), [{ event_action: 'trigger' }]);
    await agent.save({ monitor: false });
    await expectSoon(under(NEW_KEY), [{}, { event_action: 'resolve' }]);
    expect(under(OLD_KEY)()).toHaveLength(2);
  });

  it.concurrent.each([
    ['open', {}],
    ['ended', { monitor: false }],
  ])('resolves an %s incident at a deleted integration, once that is back up', async (name, settings) => {
    const { agent, pager, taken } = await drifting(name);
    pager.status = 503;
    await agent.save({ ...settings, alert_integrations: ['elsewhere'] });
    if (name === 'ended') await expectSoon(logOf(name), [{}, { state: 'pending' }]);
    await succeed(app, 'DELETE', `/integrations/${name}`);
    expect((await app.get('/integrations')).integrations).not.toContainEqual(expect.objectContaining({ name }));
    await expectSoon(logOf(name), [{}, { detail: 'It answered 503.' }]);
    pager.status = 202;
    await expectOpenedAndResolved(taken);
    await expectSoon(() => sql('SELECT FROM integrations WHERE name IS NULL'), []);
  });

  it.concurrent('sends an end that had failed when the integration is saved again', async () => {
    const { agent, pager, taken } = await drifting('refused');
    pager.status = 400;
    await agent.save({ monitor: false });
    await expectSoon(logOf('refused'), [{}, { state: 'failed' }]);
    pager.status = 202;
    await succeed(app, 'PUT', '/integrations/refused', pagerDuty('refused'));
    await expectOpenedAndResolved(taken);
  });

  it.concurrent("ends an erased agent's incident for all who were told, and keeps no notice of it", async () => {
    await succeed(app, 'POST', '/integrations', { name: 'hook', type: 'webhook', url: receiver.url('/hook') });
    const { taken } = await drifting('erased', 202, 'hook');
    await succeed(app, 'POST', '/erasures', { kind: 'agent', agent: 'erased' });
    await expectOpenedAndResolved(taken);
    const [opened, end] = await expectSoon(() => receiver.bodies('/hook'), [{}, { reason: 'erased' }]);
    expect(noticeSchema.parse(end)).toMatchObject({ type: 'drift.resolved', incident: opened.incident });
    await expectSoon(logOf('erased'), []);
    await expectSoon(logOf('hook'), []);
  });

  it('resolves an incident whose environment retention has removed', async () => {
    const { agent, taken } = await drifting('expired');
    await sql(`DELETE FROM environments WHERE agent_id = (SELECT id FROM agents WHERE name = 'expired')`);
    await agent.save({ max_alerts: 4 });
    await expectOpenedAndResolved(taken);
  });

  it("resolves an erased project's incidents, also one whose end was still waiting", async () => {
    const [open, over] = [await drifting('last'), await drifting('over')];
    over.pager.status = 503;
    await over.agent.save({ monitor: false });
    await expectSoon(logOf('over'), [{}, { state: 'pending' }]);
    await succeed(app, 'POST', '/erasures', { kind: 'project', project: 'default' });
    await eventually(async () => expect((await app.get('/agents')).total).toBe(0));
    over.pager.status = 202;
    await expectOpenedAndResolved(open.taken);
    await expectOpenedAndResolved(over.taken);
  });
});
