import { setTimeout as sleep } from 'node:timers/promises';
import { noticeSchema } from '@agentdrift/contracts';
import { eventually, queryOnce, Receiver } from '@agentdrift/testbed';
import { Kafka, logLevel } from 'kafkajs';
import { Webhook } from 'standardwebhooks';
import { calmAgent, expectSoon, succeed } from './support/alerts.js';
import { deploy, describeWithServers } from './support/deploy.js';

const REALERT_MS = 1200;

describeWithServers('two alerters', () => {
  const receiver = new Receiver();
  const [notices, published] = [() => receiver.bodies('/hook'), new Map()];
  let app, consumer, secret, agent;
  const alerters = () => app.daemons.filter(({ service }) => service === 'alerter').map(({ daemon }) => daemon);

  beforeAll(async () => {
    await receiver.start();
    app = await deploy({ AGENTDRIFT_ALLOWED_HOSTS: '127.0.0.1', AGENTDRIFT_MAX_ALERTS: '3' });
    await app.addReplica('alerter');
    const kafka = new Kafka({ brokers: [app.variables.KAFKA_BROKERS], logLevel: logLevel.NOTHING });
    consumer = kafka.consumer({ groupId: app.topic('reader'), maxWaitTimeInMs: 200 });
    await consumer.subscribe({ topics: [app.topic('alerts')], fromBeginning: true });
    await consumer.run({
      eachMessage: async ({ message }) => {
        const notice = noticeSchema.parse(JSON.parse(String(message.value)));
        published.set(notice.id, notice);
      },
    });
    ({ secret } = await succeed(app, 'POST', '/integrations', {
      name: 'hook',
      type: 'webhook',
      url: receiver.url('/hook'),
    }));
    agent = await calmAgent(app, 'support');
  });
  afterAll(async () => {
    receiver.stop();
    await consumer?.disconnect();
  });

  it('take an agent through detected, repeated, capped and resolved, with a restart in the middle', async () => {
    const unanswered = new Promise((resolve) => receiver.answers.set('/hook', resolve));
    await agent.drift();
    const response = await unanswered;
    receiver.answers.clear();
    const stopped = Promise.all(alerters().map((daemon) => daemon.stop('SIGTERM')));
    await sleep(500);
    response.end();
    await stopped;
    expect(await app.get('/deliveries')).toMatchObject({ deliveries: [{ state: 'delivered', attempts: 1 }] });
    await queryOnce(
      app.databaseUrl,
      `INSERT INTO outbox (topic, project_id, item) SELECT 'drift.verdicts', 1, verdict FROM verdicts ORDER BY sequence`,
    );
    await agent.save({ realert_minutes: REALERT_MS / 60_000 });
    await app.start();

    const story = [
      { type: 'drift.detected', cause: 'opened', count: 1, page: true },
      { type: 'drift.detected', cause: 'reminder', count: 2 },
      { type: 'drift.detected', cause: 'reminder', count: 3 },
    ];
    const [, second, third] = await expectSoon(notices, story);
    expect(Date.parse(third.at) - Date.parse(second.at)).toBeGreaterThanOrEqual(REALERT_MS);
    await sleep(3 * REALERT_MS);
    expect(await agent.send(300)).toBe('stable');
    story.push({ type: 'drift.resolved', reason: 'recovered', status: 'stable' });
    await expectSoon(notices, story);
    await expectSoon(() => [...published.values()], story);
    expect(new Set(notices().map(({ incident }) => incident.id)).size).toBe(1);
    expect(receiver.requests.map(({ body, headers }) => new Webhook(secret).verify(body, headers))).toEqual(notices());
  });

  it('count the next episode afresh, and after a kill send what was under way again with its id', async () => {
    await agent.save({ max_alerts: 1 });
    const before = notices().length;
    const unanswered = new Promise((resolve) => receiver.answers.set('/hook', resolve));
    await agent.drift();
    await unanswered;
    await Promise.all(alerters().map((daemon) => daemon.stop('SIGKILL')));
    receiver.answers.clear();
    await queryOnce(app.databaseUrl, 'UPDATE deliveries SET leased_until = now() WHERE leased_until > now()');
    await alerters()[0].start();
    await eventually(() => expect(notices()).toHaveLength(before + 2));
    const [cutOff, again] = notices().slice(before);
    expect(again).toEqual(cutOff);
    expect(again).toMatchObject({ cause: 'opened', count: 1 });
    expect(again.incident.id).not.toBe(notices()[0].incident.id);
  });

  it('remind nobody of an episode that ended while they were away', async () => {
    await eventually(async () => expect(await app.get('/deliveries?state=pending')).toEqual({ deliveries: [] }));
    await alerters()[0].stop('SIGTERM');
    const before = notices().length;
    await agent.save({ max_alerts: 0 });
    await agent.save({ monitor: false });
    await alerters()[0].start();
    await expectSoon(() => notices().slice(before), [{ type: 'drift.resolved', reason: 'monitoring_off' }]);
  });
});
