import { MINUTE_MS, pagingSchema } from '@agentdrift/contracts';
import { eventually, Receiver } from '@agentdrift/testbed';
import { calmAgent, expectSoon, LOOPING, succeed } from './support/alerts.js';
import { deploy, describeWithServers } from './support/deploy.js';
import { apart, supportRuns, untilJudged } from './support/traces.js';

describeWithServers('who is paged', () => {
  let app;
  const receiver = new Receiver();
  beforeAll(async () => {
    await receiver.start();
    app = await deploy({ AGENTDRIFT_ALLOWED_HOSTS: '127.0.0.1', AGENTDRIFT_EVALUATION_SECONDS: '1' });
  });
  afterAll(() => receiver.stop());

  const pagingOf = async (agent, query = '') => pagingSchema.parse(await app.get(`/agents/${agent}/paging${query}`));
  const expectAnswer = (agent, answer, ...codes) =>
    expectSoon(() => pagingOf(agent), { answer, reasons: codes.map((code) => ({ code })) });
  /** Any test may be the first to need it. Later ones get a 409. */
  const addOncall = () =>
    app.api('POST', '/integrations', { name: 'oncall', type: 'webhook', url: receiver.url('/oncall') });
  const noticesOf = (agent) => () => receiver.bodies('/oncall').filter((notice) => notice.agent === agent);

  it('says why not at each step of a set-up, and then yes to what does page', async () => {
    await succeed(app, 'PATCH', '/agents/new/settings', {});
    await expectAnswer('new', 'no', 'no_runs', 'no_integration');
    await app.send(supportRuns('new', 0, 5));
    await expectAnswer('new', 'no', 'learning', 'no_integration');

    const agent = await calmAgent(app, 'shop');
    await addOncall();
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
    await addOncall();
    const announce = (name, ...options) =>
      app.cli(['release', name, '--field', 'prompt_version', '--value', '2', ...options]);
    const versions = { prompt_version: '2' };
    expect((await announce('looping', '--soak-minutes', '0')).stdout).toContain('steps 30%');
    await (await calmAgent(app, 'looping')).drift();
    await expectSoon(noticesOf('looping'), [{ page: true, over_budget: expect.arrayContaining(['steps']) }]);
    expect((await app.cli(['report', 'looping'])).stdout).toContain('was announced, but is beyond its budget');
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

  it('holds a canary to the budget by its own runs', async () => {
    await addOncall();
    await app.send(apart(supportRuns('canary', 0, 200)));
    await untilJudged(app, 'canary', 200);
    await succeed(app, 'POST', '/agents/canary/releases', { field: 'prompt_version', value: '2' });
    const slow = { slowdown: 2.5, versions: { prompt_version: '2' } };
    const runs = Array.from({ length: 500 }, (_, index) =>
      supportRuns('canary', 200 + index, 1, index % 8 ? {} : slow),
    );
    await app.send(apart(runs.flat()));
    await expectSoon(noticesOf('canary'), [{ page: true, over_budget: ['latency_ms'] }]);
  });

  it('keeps production and other paging environments apart, however many previews there are', async () => {
    await addOncall();
    const inEach = (names, from, count) =>
      names.flatMap((environment, index) =>
        supportRuns('crowded', from + index * count, count, { versions: { environment } }),
      );
    await app.send(
      inEach(
        Array.from({ length: 55 }, (_, index) => `staging-pr-${index}`),
        0,
        1,
      ),
    );
    await untilJudged(app, 'crowded', 55);
    await app.send(inEach(['production', 'eu'], 55, 200));
    await untilJudged(app, 'crowded', 455);
    await app.send(supportRuns('crowded', 455, 60, LOOPING));
    await expectSoon(noticesOf('crowded'), [{ environment: 'production', page: true }]);
    const { environments } = await app.get('/agents/crowded/drift?environment=eu');
    expect(environments.slice(50)).toEqual(
      expect.arrayContaining([
        { name: 'other-quiet', runs: 5, status: 'unknown' },
        { name: 'eu', runs: 200, status: 'stable' },
      ]),
    );
    await expectAnswer('crowded', 'yes', 'environment_limit');
    expect(await pagingOf('crowded', '?environment=other-quiet')).toMatchObject({
      reasons: expect.arrayContaining([expect.objectContaining({ code: 'quiet_environment' })]),
    });
  });

  it("gives an idle environment's place to a new one, keeps its runs, and takes it back", async () => {
    await addOncall();
    const inEnvironment = (environment, from, count, options = {}) =>
      apart(supportRuns('churning', from, count, { ...options, versions: { ...options.versions, environment } }));
    const daysAgo = (days) => ({ startMs: Date.now() - days * 86_400_000 });
    const standing = async (name) =>
      (await app.get('/agents/churning/drift')).environments.find((each) => each.name === name);
    await app.send([
      ...inEnvironment('pr-0', 0, 200, daysAgo(5)),
      ...inEnvironment('pr-0', 200, 60, { ...daysAgo(5), ...LOOPING }),
      ...Array.from({ length: 49 }, (_, index) =>
        inEnvironment(`pr-${index + 1}`, 260 + index, 1, daysAgo(index < 1 ? 3 : 0.5)),
      ).flat(),
    ]);
    expect(await untilJudged(app, 'churning', 309)).toMatchObject({ status: 'drift' });

    await app.send(inEnvironment('eu', 309, 40));
    expect(await untilJudged(app, 'churning', 349)).toMatchObject({ status: 'stable' });
    expect([await standing('eu'), await standing('pr-0')]).toMatchObject([
      { runs: 40 },
      { runs: 260, status: 'unknown' },
    ]);
    expect((await app.api('GET', '/runs/churning-0')).status).toBe(200);

    await app.send(inEnvironment('pr-0', 349, 60, LOOPING));
    await untilJudged(app, 'churning', 409);
    await expectSoon(noticesOf('churning'), [{ environment: 'pr-0', page: true }]);
    await app.send(inEnvironment('us', 409, 1));
    await untilJudged(app, 'churning', 410);
    expect([await standing('us'), await standing('other')]).toMatchObject([undefined, { runs: 1 }]);
  });

  it('pages for the silence of a shared environment, unless its runs have got a place of their own', async () => {
    await addOncall();
    const steady = { startMs: Date.now() - 220 * MINUTE_MS, everyMs: MINUTE_MS };
    const inOther = (name) => supportRuns(name, 0, 200, { ...steady, versions: { environment: 'other' } });
    await app.send(supportRuns('moved', 200, 1, { startMs: Date.now() - 5 * MINUTE_MS }));
    await untilJudged(app, 'moved', 1);
    await app.send([...inOther('moved'), ...inOther('died')]);
    await expectSoon(noticesOf('died'), [{ type: 'data.missing', page: true }]);
    await expectSoon(() => pagingOf('moved', '?environment=other'), {
      reasons: [{ code: 'stopped', effect: 'limits' }, { code: 'environment_limit' }],
    });
    expect(noticesOf('moved')()).toEqual([]);
  });

  it('says when the only integration is failing or disabled, and when a signal is no longer recorded', async () => {
    const hook = { type: 'webhook', url: receiver.url('/flaky') };
    let status = 500;
    receiver.answers.set('/flaky', (response) => response.writeHead(status).end());
    await succeed(app, 'POST', '/integrations', { name: 'flaky', ...hook });
    const agent = await calmAgent(app, 'unheard', { alert_integrations: ['flaky'] });
    const withoutTokens = (run) => ({
      ...run,
      spans: run.spans.map((span) => ({ ...span, output_tokens: undefined })),
    });
    await agent.send(100, {}, withoutTokens);
    await expectAnswer('unheard', 'no', 'integration_failing', 'missing_signals');
    status = 410;
    await expectSoon(async () => (await pagingOf('unheard')).reasons[0], { code: 'integration_disabled' });
    status = 200;
    await succeed(app, 'PUT', '/integrations/flaky', hook);
    await expectAnswer('unheard', 'partly', 'missing_signals');
  });

  it('pages for a worse or different change, though an agent on the same model has paged', async () => {
    const routing_key = 'key'.padEnd(32, '0');
    await succeed(app, 'POST', '/integrations', {
      name: 'pager',
      type: 'pagerduty',
      url: receiver.url('/pager'),
      routing_key,
    });
    const changes = {
      mild: [{ slowdown: 1.35 }],
      severe: [{ slowdown: 4 }],
      broken: [{}, (run) => ({ ...run, status: 'error' })],
    };
    for (const [name, change] of Object.entries(changes)) {
      const agent = await calmAgent(app, name, { alert_integrations: ['pager'] }, { family: 'cousins' });
      expect(await agent.send(150, ...change)).toBe('drift');
      await expectSoon(() => receiver.bodies('/pager').at(-1), { payload: { source: name } });
    }
    const { deliveries } = await app.get('/deliveries?integration=pager');
    const notices = deliveries.map(({ notice }) => notice).filter(({ agent }) => agent in changes);
    expect(notices.reverse().map(({ severity, coinciding }) => [severity, coinciding.length])).toEqual([
      ['low', 0],
      ['high', 1],
      ['high', 2],
    ]);
  });

  it('answers for an environment that pages unless asked for another, and says that ids were folded', async () => {
    await addOncall();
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
