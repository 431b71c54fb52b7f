import { pagingSchema } from '@agentdrift/contracts';
import { eventually, Receiver } from '@agentdrift/testbed';
import { calmAgent, expectSoon, succeed } from './support/alerts.js';
import { deploy, describeWithServers } from './support/deploy.js';
import { supportRuns, untilJudged } from './support/traces.js';

describeWithServers('who is paged', () => {
  let app;
  const receiver = new Receiver();
  beforeAll(async () => {
    await receiver.start();
    app = await deploy({ AGENTDRIFT_ALLOWED_HOSTS: '127.0.0.1' });
  });
  afterAll(() => receiver.stop());

  const pagingOf = async (agent, query = '') => pagingSchema.parse(await app.get(`/agents/${agent}/paging${query}`));
  const expectAnswer = (agent, answer, ...codes) =>
    expectSoon(() => pagingOf(agent), { answer, reasons: codes.map((code) => ({ code })) });
  const noticesOf = (agent) => () => receiver.bodies('/oncall').filter((notice) => notice.agent === agent);

  it('says why not at each step of a set-up, and then yes to what does page', async () => {
    await succeed(app, 'PATCH', '/agents/new/settings', {});
    await expectAnswer('new', 'no', 'no_runs', 'no_integration');
    await app.send(supportRuns('new', 0, 5));
    await expectAnswer('new', 'no', 'learning', 'no_integration');

    const agent = await calmAgent(app, 'shop');
    await succeed(app, 'POST', '/integrations', { name: 'oncall', type: 'webhook', url: receiver.url('/oncall') });
    await app.cli(['routes', 'add', 'oncall', '--agent', 'billing']);
    await expectAnswer('shop', 'no', 'no_route');
    await succeed(app, 'PUT', '/alert-routes', { routes: [] });

    receiver.answers.set('/oncall', (response) => response.writeHead(500).end());
    await succeed(app, 'POST', '/integrations/oncall/test');
    await expectAnswer('shop', 'no', 'integration_failing');
    receiver.answers.clear();
    await succeed(app, 'POST', '/integrations/oncall/test');
    await expectAnswer('shop', 'yes');

    const silence = { agent: 'shop', ends_at: new Date(Date.now() + 3_600_000), comment: 'moving \u001b[2Jhouse' };
    const { id } = await succeed(app, 'POST', '/silences', silence);
    const { stdout } = await app.cli(['report', 'shop']);
    expect(stdout).toMatch(/Would I be paged\? No\. .*\n {2}- Alerts are silenced until .*house/);
    expect(stdout).not.toContain('\u001b');
    await succeed(app, 'DELETE', `/silences/${id}`);

    expect((await app.get('/agents/shop/drift')).paging).toMatchObject({ answer: 'yes', integrations: ['oncall'] });
    await agent.drift();
    await expectSoon(noticesOf('shop'), [{ page: true }]);
  });

  it("pages for an announced release only beyond its budget, also one announced before the agent's first run", async () => {
    const announce = (name, ...options) =>
      app.cli(['release', name, '--field', 'prompt_version', '--value', '2', ...options]);
    const versions = { prompt_version: '2' };
    expect((await announce('looping', '--soak-minutes', '0')).stdout).toContain('steps 30%');
    await (await calmAgent(app, 'looping')).drift();
    await expectSoon(noticesOf('looping'), [{ page: true, over_budget: expect.arrayContaining(['steps']) }]);
    expect((await announce('looping', '--soak-minutes', '0', '--budget', 'all=400%')).code).toBe(0);
    await eventually(() => expect(noticesOf('looping')().at(-1)).toMatchObject({ reason: 'accepted' }));

    await announce('slower', '--budget', 'latency_ms=150%', '--budget', 'steps=0%');
    await (await calmAgent(app, 'slower')).send(60, { slowdown: 2, versions });
    await expectSoon(noticesOf('slower'), [{ page: false, quiet_reason: 'intended' }]);
    await announce('slower');
    await expectSoon(noticesOf('slower'), [{}, { page: true, cause: 'escalated', over_budget: ['latency_ms'] }]);

    expect((await announce('typo', '--budget', 'cost=50%')).stderr).toContain('"cost" is no signal with a budget');
    expect((await announce('typo', '--budget', 'cost_usd=50')).stderr).toContain('a signal and a percentage');
    expect((await app.api('GET', '/agents/typo/releases')).status).toBe(404);
  });

  it('answers for an environment that pages unless asked for another, and says that ids were folded', async () => {
    const withId = (run, index) => ({ ...run, spans: [...run.spans, { type: 'tool', name: `GET /orders/${index}` }] });
    await app.send([
      ...supportRuns('both', 0, 60, { versions: { environment: 'staging' } }),
      ...supportRuns('both', 60, 40, { versions: { environment: 'eu' } }).map(withId),
    ]);
    await untilJudged(app, 'both', 100);
    expect(await expectAnswer('both', 'yes', 'names_folded')).toMatchObject({ environment: 'eu' });
    expect(await pagingOf('both', '?environment=staging')).toMatchObject({ reasons: [{ code: 'quiet_environment' }] });
    expect((await app.api('GET', '/agents/both/paging?environment=us')).status).toBe(404);
  });
});
