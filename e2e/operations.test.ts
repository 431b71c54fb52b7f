import { readFileSync } from 'node:fs';
import { Agent, request } from 'node:http';
import { once } from 'node:events';
import { CLI, Daemon, eventually, freePort, runCli } from '@agentdrift/testbed';
import { Kafka, ConfigResourceTypes, logLevel } from 'kafkajs';
import { deploy, describeWithServers, mode } from './support/deploy.js';
import { probe, scrape } from './support/metrics.js';
import { supportRuns, untilJudged } from './support/traces.js';

const inCluster = mode === 'cluster' ? describe : describe.skip;

describeWithServers('operations', () => {
  let app;
  const daemonOf = (name) => app.daemons.find(({ service }) => service === name || service === 'all').daemon;
  const doctor = async (variables = {}) => {
    const { code, stdout } = await runCli(['doctor', '--json'], { ...app.variables, ...variables });
    return { code, failures: JSON.parse(stdout).checks.filter(({ result }) => result === 'failed') };
  };

  beforeAll(async () => {
    app = await deploy({ AGENTDRIFT_METRICS_PORT: '0' });
    await app.api('POST', '/traces', { traces: [...supportRuns('say "hi"', 0, 7), { agent: 5 }] });
    await untilJudged(app, 'say "hi"', 7);
  });

  it('counts traffic and shows each agent, on the internal port only', async () => {
    await eventually(async () =>
      expect(await scrape(app)).toMatchObject({
        'agentdrift_published_items_total{topic="traces.raw"}': 7,
        'agentdrift_consumed_items_total{topic="fingerprints"}': 7,
        agentdrift_refused_traces_total: 1,
        'agentdrift_agent_status{project="default",agent="say \\"hi\\"",status="unknown"}': 1,
        'agentdrift_task_period_seconds{task="evaluation"}': 300,
        agentdrift_unjudged_runs: 0,
        'agentdrift_recent_deliveries{state="failed"}': 0,
        [`agentdrift_ready{service="${mode === 'cluster' ? 'detector' : 'local'}"}`]: 1,
      }),
    );
    expect(await (await fetch(`${app.url}/metrics`)).text()).not.toContain('agentdrift_');
  });

  it('logs JSON lines', () => {
    const lines = app.logs.split('\n').filter((line) => line && !/^(Agent Drift is listening| {2})/.test(line));
    expect(lines.length).toBeGreaterThan(0);
    for (const line of lines) expect(JSON.parse(line)).toMatchObject({ service: expect.any(String) });
  });

  it('passes the doctor, who names what to fix when a setting is wrong', async () => {
    expect(await doctor()).toEqual({ code: 0, failures: [] });
    expect(await doctor({ AGENTDRIFT_ENCRYPTION_KEYS: 'x'.repeat(32) })).toMatchObject({
      code: 1,
      failures: [{ subject: 'Postgres', fix: expect.stringContaining('AGENTDRIFT_ENCRYPTION_KEYS') }],
    });
    expect((await doctor({ AGENTDRIFT_METRICS_PORT: 'many' })).failures).toMatchObject([
      { subject: 'Settings', detail: expect.stringContaining('AGENTDRIFT_METRICS_PORT') },
    ]);
  });

  inCluster('in a cluster', () => {
    it('reports every metric that the alert rules, the dashboard and the manual name', async () => {
      const files = ['infra/k8s/monitoring/alerts.yaml', 'infra/k8s/monitoring/dashboard.json', 'docs/operations.md'];
      const named = files.flatMap((path) => readFileSync(path, 'utf8').match(/\b(agentdrift|process)_\w+/g));
      const metrics = await (await fetch(`${daemonOf('api-gateway').internalUrl}/metrics`)).text();
      expect(named.filter((name) => !metrics.includes(`# TYPE ${name.replace(/_bucket$/, '')} `))).toEqual([]);
    });

    it('has the doctor name every server that is away', async () => {
      const nobody = `127.0.0.1:${await freePort()}`;
      const { failures } = await doctor({
        DATABASE_URL: `postgres://drift:hush@${nobody}/drift`,
        KAFKA_BROKERS: nobody,
        REDIS_URL: `redis://:hush@${nobody}`,
        AGENTDRIFT_INGEST_URL: `http://${nobody}`,
      });
      expect(failures.map(({ subject }) => subject)).toEqual(['Postgres', 'Kafka', 'Redis', 'Ingest']);
      for (const { detail } of failures) expect(detail).toContain('ECONNREFUSED');
      expect(JSON.stringify(failures)).not.toContain('hush');
    });

    it('is alive but not ready while it waits for Kafka, and stops when told to', async () => {
      const variables = { ...daemonOf('ingest').env, KAFKA_BROKERS: `127.0.0.1:${await freePort()}` };
      const waiting = new Daemon([process.execPath, CLI, 'service', 'ingest'], 0, variables);
      waiting.launch();
      try {
        await eventually(() => expect(waiting.output).toContain('waiting for Kafka'));
        expect([await probe(waiting, 'live'), await probe(waiting, 'ready')]).toEqual([200, 503]);
      } finally {
        await waiting.stop();
      }
      expect(waiting.exitCode).toBe(0);
    });

    it('refuses one large request after another on the same connection, with ingest running or not', async () => {
      const agent = new Agent({ keepAlive: true, maxSockets: 1 });
      const statusOf = async (key) => {
        const headers = { authorization: `Bearer ${key}`, 'content-type': 'application/json' };
        const sending = request(`${app.url}/api/v1/traces`, { method: 'POST', headers, agent });
        const [response] = await once(sending.end(' '.repeat(8_000_000)), 'response');
        return response.resume().statusCode;
      };
      await daemonOf('ingest').stop();
      expect([await statusOf(app.adminKey), await statusOf(app.adminKey)]).toEqual([503, 503]);
      await app.start();
      expect([await statusOf('wrong'), await statusOf('wrong'), await statusOf(app.adminKey)]).toEqual([401, 401, 400]);
      agent.destroy();
    }, 50_000);

    it('has topics with no limit on their size, and fails the doctor for one that has', async () => {
      const admin = new Kafka({ brokers: [app.variables.KAFKA_BROKERS], logLevel: logLevel.NOTHING }).admin();
      const topic = { type: ConfigResourceTypes.TOPIC, name: app.topic('traces.otlp') };
      const limit = (value) =>
        admin.alterConfigs({ resources: [{ ...topic, configEntries: [{ name: 'retention.bytes', value }] }] });
      await admin.connect();
      const { resources } = await admin.describeConfigs({
        resources: [{ ...topic, configNames: ['retention.bytes'] }],
      });
      expect(resources[0].configEntries).toMatchObject([{ configValue: '-1', isDefault: false }]);
      await limit('1000000000');
      await eventually(async () =>
        expect((await doctor()).failures).toMatchObject([{ fix: expect.stringContaining('retention.bytes') }]),
      );
      await limit('-1');
      await admin.disconnect();
    });

    it("raises the alarm when a stopped consumer's lag nears the topic's retention", async () => {
      const kafka = new Kafka({ brokers: [app.variables.KAFKA_BROKERS], logLevel: logLevel.NOTHING });
      const admin = kafka.admin();
      const setRetention = (ms) => {
        const configEntries = [{ name: 'retention.ms', value: String(ms) }];
        const resources = [{ type: ConfigResourceTypes.TOPIC, name: app.topic('traces.raw'), configEntries }];
        return admin.alterConfigs({ resources });
      };
      const lag = async () => {
        const series = await scrape(app);
        return ['lag', 'lag_aging'].map(
          (name) => series[`agentdrift_${name}_messages{service="fingerprinter",topic="traces.raw"}`],
        );
      };
      await daemonOf('fingerprinter').stop();
      await app.send(supportRuns('behind', 0, 3));
      await eventually(async () => expect(await lag()).toEqual([1, 0]));

      const producer = kafka.producer();
      await Promise.all([admin.connect(), producer.connect()]);
      const messages = [0, 1, 2, 3, 4, 5].map((partition) => ({
        partition,
        value: '{}',
        timestamp: String(Date.now() - 3_600_000),
      }));
      await producer.send({ topic: app.topic('traces.raw'), messages });
      await setRetention(1.5 * 3_600_000);
      await Promise.all([admin.disconnect(), producer.disconnect()]);
      // Up to two partitions begin with a young message, and Kafka keeps what follows it for as long.
      await eventually(async () =>
        expect([
          [7, 4],
          [7, 5],
        ]).toContainEqual(await lag()),
      );
      expect((await doctor()).failures).toMatchObject([{ fix: expect.stringContaining('replicas of fingerprinter') }]);
      await daemonOf('api-gateway').stop();
      await daemonOf('api-gateway').start();
      await eventually(() => expect(app.logs).toContain('"alarm":"lag_near_retention"'));

      await app.start();
      await eventually(async () => expect(await lag()).toEqual([0, 0]));
    });
  });

  it('finishes the request in hand on SIGTERM, and exits cleanly', async () => {
    const daemon = daemonOf('ingest');
    const headers = { authorization: `Bearer ${app.adminKey}`, 'content-type': 'text/json', expect: '100-continue' };
    const sending = request(`http://127.0.0.1:${daemon.port}/api/v1/traces`, { method: 'POST', headers });
    await once(sending, 'continue');
    const stopped = daemon.stop();
    await eventually(async () => expect(await probe(daemon, 'ready')).toBe(503));
    const [response] = await once(sending.end(JSON.stringify({ traces: supportRuns('last', 0, 2) })), 'response');
    expect(response.resume().statusCode).toBe(202);
    await stopped;
    expect(daemon.exitCode).toBe(0);
    await app.start();
    await untilJudged(app, 'last', 2);
  });
});
