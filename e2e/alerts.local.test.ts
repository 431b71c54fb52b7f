import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { deliveryListSchema, noticeSchema } from '@agentdrift/contracts';
import { AnnouncementRepository } from '@agentdrift/monitoring';
import { Database, OutboxRepository } from '@agentdrift/platform';
import { eventually, queryOnce, Receiver } from '@agentdrift/testbed';
import { SMTPServer } from 'smtp-server';
import { Webhook } from 'standardwebhooks';
import {
  calmAgent,
  describeWithAlertmanager,
  expectSoon,
  LOOPING,
  startAlertmanager,
  succeed,
} from './support/alerts.js';
import { deploy, describeWithServers } from './support/deploy.js';
import { supportRuns } from './support/traces.js';

const ROUTING_KEY = 'R0UT1NGK3Y'.padEnd(32, 'x');
const failing = (run) => ({ ...run, status: 'error' });

describeWithServers('alerts', () => {
  let app;
  const receiver = new Receiver();
  beforeAll(async () => {
    await receiver.start();
    app = await deploy({
      AGENTDRIFT_ALLOWED_HOSTS: '127.0.0.1',
      AGENTDRIFT_EVALUATION_SECONDS: '1',
      AGENTDRIFT_GROUP_GRACE_SECONDS: '1',
    });
  });
  afterAll(() => receiver.stop());

  async function add(name, type = 'webhook') {
    const key = type === 'pagerduty' ? { routing_key: ROUTING_KEY } : {};
    const created = await succeed(app, 'POST', '/integrations', { name, type, url: receiver.url(`/${name}`), ...key });
    return Object.assign(() => receiver.bodies(`/${name}`), created.secret && { secret: created.secret });
  }
  const logOf = (query) => async () =>
    deliveryListSchema.parse(await app.get(`/deliveries?${query}`)).deliveries.reverse();
  const to = (...alert_integrations) => ({ alert_integrations });

  it('says when nobody was told, and tells the first integration of what is still open', async () => {
    const agent = await calmAgent(app, 'early');
    await agent.drift();
    await expectSoon(logOf('agent=early'), [{ state: 'skipped', detail: expect.stringContaining('nobody was told') }]);
    expect(app.logs).not.toContain('nobody was told');
    const added = await app.cli(['integrations', 'add', 'first', 'webhook', '--url', receiver.url('/first')]);
    const [notice] = await expectSoon(() => receiver.bodies('/first'), [{ type: 'drift.detected', page: true }]);
    expect(noticeSchema.parse(notice)).toMatchObject({
      status: 'drift',
      link: expect.stringContaining(
        `/agents/early?project=default&environment=production&episode=${notice.episode_id}`,
      ),
      worst_signal: { baseline: expect.any(Number), current: expect.any(Number), change: expect.any(Number) },
      explanation: { changes: [{ field: 'prompt_version', to: '2' }] },
    });
    expect(notice.dimensions).toHaveLength(9);

    const { body, headers } = receiver.requests[0];
    const verifier = new Webhook(/whsec_\S+/.exec(added.stdout)[0]);
    expect(verifier.verify(body, headers)).toEqual(notice);
    expect(() => verifier.verify(body.replace('early', 'other'), headers)).toThrow('signature');
    await agent.save({ monitor: false });
    await expectSoon(() => receiver.bodies('/first'), [{}, { type: 'drift.resolved', reason: 'monitoring_off' }]);
  });

  it('follows routes, and refuses names that lead nowhere', async () => {
    const [billing, others] = [await add('billing'), await add('others')];
    expect((await app.cli(['routes', 'add', 'biling'])).stderr).toContain('no integration named "biling"');
    expect((await app.api('PATCH', '/agents/any/settings', to('biling'))).status).toBe(400);
    expect((await app.cli(['routes', 'add', 'billing', '--agent', 'bill*'])).code).toBe(0);
    expect((await app.cli(['integrations', 'remove', 'billing'])).stderr).toContain('used by route 1');
    await (await calmAgent(app, 'bills')).drift();
    await expectSoon(billing, [{ agent: 'bills' }]);
    expect(await logOf('agent=bills')()).toHaveLength(1);
    expect(others()).toEqual([]);
  });

  it('pages once for agents that drift together, but pages another team, and pages when the first is over', async () => {
    const [pager, otherPager, chat] = [
      await add('pager', 'pagerduty'),
      await add('pager2', 'pagerduty'),
      await add('chat'),
    ];
    const first = await calmAgent(app, 'twin-1', to('pager'), { family: 'twins' });
    const second = await calmAgent(app, 'twin-2', to('pager', 'pager2'), { family: 'twins' });
    await first.drift();
    const [{ dedup_key }] = await expectSoon(pager, [{ event_action: 'trigger', routing_key: ROUTING_KEY }]);
    await second.drift();
    await expectSoon(otherPager, [{ payload: { source: 'twin-2' } }]);
    await expectSoon(logOf('agent=twin-2&integration=pager'), [
      { state: 'skipped', notice: { quiet_reason: 'grouped' } },
    ]);
    await app.cli(['accept', 'twin-1']);
    await eventually(() => expect(pager()).toHaveLength(3));
    expect(pager()).toContainEqual({ event_action: 'resolve', routing_key: ROUTING_KEY, dedup_key });
    expect(pager()).toContainEqual(expect.objectContaining({ payload: expect.objectContaining({ source: 'twin-2' }) }));

    await (await calmAgent(app, 'staged', to('pager', 'chat'), { environment: 'staging' })).drift();
    await expectSoon(chat, [{ page: false, quiet_reason: 'environment' }]);
    expect(await logOf('agent=staged&integration=pager')()).toMatchObject([{ state: 'skipped' }]);
  });

  it('holds a page back during a silence, and sends it when that ends', async () => {
    const hushed = await add('hushed');
    const agent = await calmAgent(app, 'hushed', to('hushed'));
    const { id } = JSON.parse((await app.cli(['silences', 'add', 'hush*', '--until', '2h', '--json'])).stdout);
    await agent.drift();
    await expectSoon(logOf('agent=hushed'), [{ state: 'skipped', detail: expect.stringContaining('Silenced') }]);
    const ends_at = new Date(Date.now() + 4000).toISOString();
    await succeed(app, 'POST', '/silences', { agent: 'hushed', ends_at });
    await succeed(app, 'DELETE', `/silences/${id}`);
    const [{ at }] = await expectSoon(hushed, [{ cause: 'opened', page: true, count: 1 }]);
    expect(Date.parse(at)).toBeGreaterThanOrEqual(Date.parse(ends_at));
  });

  it('retries in order with one id, waits as asked, and lets no dead target delay another', async () => {
    const [flaky, healthy] = [await add('flaky'), await add('healthy'), await add('hung'), await add('gone')];
    let down = true;
    receiver.answers.set('/flaky', (response) => response.writeHead(down ? 429 : 200, { 'retry-after': '2' }).end());
    const hanging = [];
    receiver.answers.set('/hung', (response) => hanging.push(response));
    receiver.answers.set('/gone', (response) => response.writeHead(410).end());
    const agent = await calmAgent(app, 'retried', to('flaky', 'healthy', 'hung', 'gone'));
    await agent.drift();
    await agent.save({ monitor: false });
    await expectSoon(healthy, [{ type: 'drift.detected' }, { type: 'drift.resolved' }]);
    expect(await logOf('integration=hung')()).toMatchObject([{ state: 'pending' }, { state: 'pending', attempts: 0 }]);
    receiver.answers.delete('/hung');
    for (const response of hanging) response.end();
    await eventually(() => expect(flaky().length).toBeGreaterThan(0));
    down = false;
    const [{ id, attempts, notice }] = await expectSoon(logOf('integration=flaky'), [
      { state: 'delivered' },
      { state: 'delivered' },
    ]);
    const tries = receiver.requests.filter(({ path }) => path === '/flaky');
    expect(tries.map(({ headers }) => headers['webhook-id'] === notice.id)).toEqual([
      ...Array(attempts).fill(true),
      false,
    ]);
    expect(tries[1].at - tries[0].at).toBeGreaterThanOrEqual(2000);
    await eventually(async () =>
      expect((await app.get('/integrations')).integrations).toContainEqual(
        expect.objectContaining({ name: 'gone', disabled: true }),
      ),
    );
    await succeed(app, 'POST', `/deliveries/${id}/redeliver`);
    await eventually(() => expect(flaky().at(-1)).toEqual(notice));
  });

  it('tells of an agent that falls silent, of its return, and of what another service announces', async () => {
    const quiet = await add('quiet');
    await succeed(app, 'PATCH', '/agents/muted/settings', to('quiet'));
    const timing = { startMs: Date.now() - 20 * 60_000 - 460 * 30_000, everyMs: 30_000 };
    await app.send(supportRuns('muted', 0, 460, timing));
    await expectSoon(quiet, [{ type: 'data.missing', page: true, silent_since: expect.any(String) }]);
    await app.send(supportRuns('muted', 499, 1, timing));
    await expectSoon(quiet, [{}, { type: 'data.resolved', reason: 'resumed' }]);

    const database = await new Database(app.databaseUrl).initialize();
    const [agent] = await database.query(`SELECT * FROM agents WHERE name = 'muted'`);
    const announcement = { type: 'replay.suspended', title: 'Replays are suspended', summary: 'The key was refused.' };
    await new AnnouncementRepository(new OutboxRepository(database)).announce(database.manager, agent, announcement);
    await database.destroy();
    await expectSoon(quiet, [{}, {}, { type: 'replay.suspended', agent: 'muted', page: false }]);
  });

  describeWithAlertmanager('a real Alertmanager', () => {
    let alertmanager;
    beforeAll(async () => {
      alertmanager = await startAlertmanager();
    });
    afterAll(() => alertmanager?.stop());

    it('shows an alert firing, escalating and resolving, and gets it back after a restart', async () => {
      await succeed(app, 'POST', '/integrations', { name: 'am', type: 'alertmanager', url: alertmanager.url });
      const firing = async () => (await alertmanager.firing()).filter(({ labels }) => labels.agent === 'released');
      const agent = await calmAgent(app, 'released', to('am'));
      await succeed(app, 'POST', '/agents/released/releases', {
        field: 'prompt_version',
        value: '2',
        budget: { all: 4 },
      });
      await agent.drift();
      const [{ labels }] = await expectSoon(firing, [{ labels: { alertname: 'AgentDrift', severity: 'info' } }]);
      await agent.send(200, LOOPING, failing);
      await expectSoon(firing, [{ labels: { ...labels, severity: 'critical' } }]);

      await expectSoon(logOf('integration=am&state=pending'), []);
      await alertmanager.restart();
      await queryOnce(
        app.databaseUrl,
        `UPDATE deliveries SET due_at = now() WHERE integration = 'am' AND due_at > now()`,
      );
      await expectSoon(firing, [{ labels: { severity: 'critical' } }]);
      await agent.save({ monitor: false });
      await expectSoon(firing, []);
      const [{ id }] = await logOf('agent=released')();
      expect((await app.api('POST', `/deliveries/${id}/redeliver`)).status).toBe(409);
    });
  });

  it('sends mail, and never a password without TLS unless told to', async () => {
    const mails = [];
    const smtp = new SMTPServer({
      disabledCommands: ['STARTTLS'],
      disableReverseLookup: true,
      allowInsecureAuth: true,
      onAuth: ({ username, password }, _session, done) => done(null, { user: `${username}:${password}` }),
      onData: (stream, { user }, done) => void text(stream).then((message) => done(void mails.push({ user, message }))),
    }).on('error', () => {});
    const server = smtp.listen(0, '127.0.0.1');
    await once(server, 'listening');
    const target = {
      type: 'email',
      host: '127.0.0.1',
      port: server.address().port,
      username: 'drift',
      password: 'hunter2-hunter2',
      from: 'drift@example.com',
      to: ['oncall@example.com'],
    };
    await succeed(app, 'POST', '/integrations', { name: 'mail', ...target });
    expect(await app.cli(['integrations', 'test', 'mail'])).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('STARTTLS'),
    });
    await succeed(app, 'PUT', '/integrations/mail', { ...target, security: 'none' });
    expect(await succeed(app, 'POST', '/integrations/mail/test')).toMatchObject({ state: 'delivered' });
    expect(mails).toContainEqual({
      user: 'drift:hunter2-hunter2',
      message: expect.stringContaining('Subject: Test notice'),
    });
    smtp.close();
  });

  it('keeps secrets out of answers, the database and the log, and signs with both during a rotation', async () => {
    const { secret } = await add('rotated');
    const next = `whsec_${btoa('a new secret of enough length')}`;
    await succeed(app, 'PUT', '/integrations/rotated', { type: 'webhook', url: receiver.url('/t0ken'), secret: next });
    receiver.answers.set('/t0ken', (response) => response.writeHead(404).end('Cannot POST /t0ken'));
    expect(await succeed(app, 'POST', '/integrations/rotated/test')).toMatchObject({
      state: 'failed',
      detail: 'It answered 404.',
    });
    const { body, headers } = receiver.requests.find(({ path }) => path === '/t0ken');
    for (const key of [secret, next]) expect(new Webhook(key).verify(body, headers)).toHaveProperty('id');
    const stored = await queryOnce(app.databaseUrl, `SELECT *, encode(body, 'escape') AS body FROM integrations`);
    const visible = JSON.stringify([
      stored,
      await app.get('/integrations'),
      await app.get('/deliveries?limit=500'),
      app.logs,
    ]);
    for (const hidden of [secret, next, 't0ken', ROUTING_KEY, 'hunter2']) expect(visible).not.toContain(hidden);
  });
});
