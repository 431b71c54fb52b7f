import { MINUTE_MS } from '@agentdrift/contracts';
import { ClusterDeployment, queryOnce, Receiver, runCli, startInfrastructure } from '@agentdrift/testbed';
import { Kafka, logLevel, Partitioners } from 'kafkajs';
import { agent as agentSpan, chat, tool } from '../../libs/traces/test/otlp/exports.js';
import { LOOPING, succeed } from '../support/alerts.js';
import { exportOf, span } from '../support/otlp.js';
import { apart, supportRuns, untilJudged } from '../support/traces.js';
import { patiently } from './audit.js';

const PARTITIONS = 6;
const SILENT_AFTER_MS = 15 * MINUTE_MS;
const OVER = [
  { type: 'drift.detected', page: false, quiet_reason: 'over' },
  { type: 'drift.resolved', page: false, reason: 'recovered' },
];
const PAGED_ONCE = [{ type: 'drift.detected', page: true, cause: 'opened' }];

const inBatches = (items, size) =>
  Array.from({ length: Math.ceil(items.length / size) }, (_, at) => items.slice(at * size, (at + 1) * size));

describe('a cluster whose pipeline falls behind', () => {
  const receiver = new Receiver();
  let servers, app, kafka, producer;

  const sql = (text, ...parameters) => queryOnce(app.databaseUrl, text, parameters);
  const stop = (...names) =>
    Promise.all(app.daemons.filter(({ service }) => names.includes(service)).map(({ daemon }) => daemon.stop()));
  const noticesOf = (name) => receiver.bodies('/hook').filter(({ agent }) => agent === name);
  const untilNotices = (name, expected) => patiently(() => expect(noticesOf(name)).toMatchObject(expected));
  const episodesOf = async (name) => (await app.get(`/agents/${name}/episodes`)).episodes.reverse();

  /** Waits until all that has been sent is judged, and every notice about it is delivered. */
  async function untilCaughtUp() {
    const since = new Date();
    await patiently(async () => {
      const waiting = await sql(
        `SELECT 'reading' FROM pipeline WHERE read_to < $1 UNION SELECT 'judging' FROM arrivals
         UNION SELECT 'judging' FROM environments WHERE backlog_found_at IS NOT NULL
         UNION SELECT 'alerting' FROM agents LEFT JOIN alert_cursors ON agent_id = id WHERE verdict_sequence > coalesce(sequence, 0)
         UNION SELECT 'delivering' FROM deliveries WHERE state = 'pending'`,
        since,
      );
      expect(waiting).toEqual([]);
    });
  }

  /** Calm, then looping after a release, and then calm again unless it `lasts`; over so many minutes up to now. */
  function story(name, minutes, lasts) {
    const timing = { startMs: Date.now() - (minutes + 0.1) * MINUTE_MS, everyMs: (minutes * MINUTE_MS) / 3000 };
    return apart([
      ...supportRuns(name, 0, 300, timing),
      ...supportRuns(name, 300, 300, { ...timing, ...LOOPING }),
      ...supportRuns(name, 600, 2400, { ...timing, ...(lasts && LOOPING) }),
    ]);
  }

  async function expectSameAsScan(name, input) {
    const scan = await runCli(['scan', '-', '--json'], {}, input.map((item) => JSON.stringify(item)).join('\n'));
    const [{ episodes }] = JSON.parse(scan.stdout).agents;
    expect(episodes).toHaveLength(1);
    const found = (await episodesOf(name)).map(({ onset, opened_run_id, resolution }) => ({
      onset_run_id: onset.run_id,
      opened_run_id,
      resolved_run_id: resolution?.run_id ?? null,
    }));
    expect(episodes).toMatchObject(found);
  }

  /** Writes each value at the time that `timeOf` gives it, to the partitions in turn. */
  async function produce(values, timeOf) {
    const messages = values.map((value, at) => ({
      value: JSON.stringify(value),
      timestamp: String(timeOf(value, at)),
      partition: at % PARTITIONS,
    }));
    for (const some of inBatches(messages, 300))
      await producer.send({ topic: app.topic('traces.raw'), messages: some });
  }

  beforeAll(async () => {
    [servers] = await Promise.all([startInfrastructure(), receiver.start()]);
    app = await ClusterDeployment.start(servers, {
      AGENTDRIFT_ALLOWED_HOSTS: '127.0.0.1',
      AGENTDRIFT_EVALUATION_SECONDS: '1',
      AGENTDRIFT_MAX_LAG_SECONDS: '4',
    });
    await stop('replay');
    app.daemons.splice(app.daemons.findIndex(({ service }) => service === 'replay'), 1); // prettier-ignore
    await succeed(app, 'POST', '/integrations', { name: 'hook', type: 'webhook', url: receiver.url('/hook') });
    kafka = new Kafka({ brokers: [servers.kafka], logLevel: logLevel.NOTHING });
    producer = kafka.producer({ createPartitioner: Partitioners.DefaultPartitioner });
    await producer.connect();
  });

  afterAll(async () => {
    await producer?.disconnect();
    await app?.dispose();
    receiver.stop();
    await servers?.stop();
  });

  it('judges no silence while the fingerprinter is away, and tells the integrations once', async () => {
    // Each has run for hours, and is some seconds short of being silent when the outage begins.
    const silentAt = Date.now() + 15_000;
    const timing = { startMs: silentAt - SILENT_AFTER_MS - 459 * 30_000, everyMs: 30_000 };
    const runs = (name, from, count, options = {}) => apart(supportRuns(name, from, count, { ...timing, ...options }));
    await app.send([...runs('steady', 0, 460), ...runs('dying', 0, 460)]);
    await app.send([...runs('drifting', 0, 400), ...runs('drifting', 400, 60, LOOPING)]);
    await untilNotices('drifting', PAGED_ONCE);
    await stop('fingerprinter');
    const before = noticesOf(null).length;
    await app.send([...runs('steady', 460, 29), ...runs('drifting', 460, 29, LOOPING)]);

    await patiently(() => {
      expect(noticesOf(null).slice(before)).toMatchObject([{ type: 'pipeline.behind', page: false }]);
      expect(Date.now()).toBeGreaterThan(silentAt + 5000);
    });
    expect((await app.get('/agents/steady/drift')).paging.reasons).toMatchObject([{ code: 'pipeline_behind' }]);
    expect(noticesOf('dying')).toEqual([]);

    await app.start();
    await untilNotices('dying', [{ type: 'data.missing', page: true }]);
    await patiently(() =>
      expect(noticesOf(null).slice(before)).toMatchObject([
        { type: 'pipeline.behind' },
        { type: 'pipeline.recovered' },
      ]),
    );
    expect([noticesOf('steady'), noticesOf('drifting')]).toMatchObject([[], PAGED_ONCE]);
    expect(await episodesOf('drifting')).toMatchObject([{ resolution: null }]);
  });

  it("finds the episodes of scan in a backlog of requests, and in one that a producer's times put 90 minutes back", async () => {
    const sent = { brief: story('brief', 10, false), lasting: story('lasting', 10, true) };
    const produced = { 'old-brief': story('old-brief', 90, false), 'old-lasting': story('old-lasting', 90, true) };
    await stop('fingerprinter');
    for (const runs of Object.values(sent)) for (const batch of inBatches(runs, 100)) await app.send(batch);
    for (const runs of Object.values(produced)) await produce(runs, ({ ended_at }) => Date.parse(ended_at));
    await app.start();
    await untilCaughtUp();
    for (const [name, runs] of Object.entries({ ...sent, ...produced })) {
      await expectSameAsScan(name, runs);
      expect([name, noticesOf(name)]).toMatchObject([name, name.endsWith('brief') ? OVER : PAGED_ONCE]);
    }
  });

  it("finds them after 90 minutes with no consumer, also in a Collector's spans that wait for a missing parent", async () => {
    const runs = story('outlasted', 90, false);
    const exports = story('collected', 90, false).map(({ started_at, spans }, at) => {
      const shared = { traceId: (at + 1).toString(16).padStart(32, '0'), origin: Date.parse(started_at) };
      const steps = spans.map(({ type, input_tokens }, step) => ({
        id: step + 3,
        parent: 2,
        at: [100 * step, 100 * step + 90],
        attributes: type === 'llm' ? chat(input_tokens, 10) : tool('search'),
      }));
      const root = { id: 2, parent: 1, at: [0, 100 * steps.length], attributes: agentSpan('collected') };
      return exportOf([...steps, root].map((fields) => span({ ...fields, ...shared })));
    });
    await stop('fingerprinter', 'detector');
    await sql(`UPDATE pipeline SET read_to = now() - interval '91 minutes'`);
    await produce(runs, ({ ended_at }) => Date.parse(ended_at));
    await produce(exports, (_, at) => Date.parse(runs[at].ended_at));
    await app.start();
    await patiently(() => untilJudged(app, 'collected', exports.length));
    await untilCaughtUp();
    await expectSameAsScan('outlasted', runs);
    await expectSameAsScan('collected', exports);
    expect([noticesOf('outlasted'), noticesOf('collected')]).toMatchObject([OVER, OVER]);
  });

  it('does not page for an episode that ended while the alerter was away', async () => {
    await stop('alerter');
    const runs = story('unheard', 10, false);
    await app.send(runs.slice(0, 600));
    expect((await untilJudged(app, 'unheard', 600)).status).toBe('drift');
    await app.send(runs.slice(600, 1200));
    await untilJudged(app, 'unheard', 1200);
    await app.start();
    await untilCaughtUp();
    expect(noticesOf('unheard')).toMatchObject(OVER);
  });

  it("reads past the marker that ends a producer's transaction", async () => {
    const transactional = kafka.producer({
      createPartitioner: Partitioners.DefaultPartitioner,
      transactionalId: app.topic('aborting'),
    });
    await transactional.connect();
    const transaction = await transactional.transaction();
    await transaction.send({ topic: app.topic('traces.raw'), messages: [{ value: '{}' }] });
    await transaction.abort().finally(() => transactional.disconnect());
    await untilCaughtUp();
    await untilCaughtUp();
  });
});
