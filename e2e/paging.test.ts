import { pagingSchema } from '@agentdrift/contracts';
import { eventually, Receiver } from '@agentdrift/testbed';
import { calmAgent, expectSoon, LOOPING, ofFamily, succeed } from './support/alerts.js';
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

  it('keeps production and other paging environments apart, however many previews there are', async () => {
    await addOncall();
    const inEach = (names, from, count) =>
      names.flatMap((environment, index) =>
        supportRuns('crowded', from + index * count, count, { versions: { environment } }),
      );
    await app.send(
      inEach(
        Array.from({ length: 55 }, (_, index) => `preview-${index}`),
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
      supportRuns('churning', from, count, { ...options, versions: { ...options.versions, environment } }).map((run) =>
        ofFamily('churning', run),
      );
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
