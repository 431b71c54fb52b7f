import { randomBytes } from 'node:crypto';
import { Keyring } from '@agentdrift/platform';
import { eventually, kafkaClassPath } from '@agentdrift/testbed';
import { Kafka, logLevel, Partitioners } from 'kafkajs';
import { deploy, describeWithServers, infrastructure } from './support/deploy.js';
import { itWith, runExample } from './support/examples.js';
import { agentTrace, asProtobuf, expectRun, exportOf, WHOLE_RUN } from './support/otlp.js';
import { supportRuns, untilJudged } from './support/traces.js';

const CODECS = ['gzip', 'snappy', 'lz4', 'zstd'];
const GZIP = 1;
/** Enough for several of Java's 32 KB snappy blocks and 64 KB lz4 blocks in one batch. */
const RUNS = 200;

const lines = (agent) =>
  supportRuns(agent, 0, RUNS)
    .map((run) => JSON.stringify(run))
    .join('\n');

describeWithServers('Kafka producers', () => {
  let app, broker, topic, kafka, producer;
  const produce = (messages, compression?) => producer.send({ topic, messages, compression });
  const untilLetters = (count, headers?) =>
    eventually(async () => {
      const { body } = await app.api('GET', '/dead-letters', undefined, headers);
      expect([body.total, body.dead_letters.length]).toEqual([count, count]);
      return body.dead_letters;
    });

  beforeAll(async () => {
    app = await deploy();
    [broker, topic] = [infrastructure().kafka, app.topic('traces.raw')];
    kafka = new Kafka({ brokers: [broker], logLevel: logLevel.NOTHING });
    producer = kafka.producer({ createPartitioner: Partitioners.DefaultPartitioner });
    await producer.connect();
  });
  afterAll(() => producer.disconnect());

  itWith('kcat').each(CODECS)('takes %s from kcat', async (codec) => {
    const command = ['kcat', '-P', '-b', broker, '-t', topic, '-z', codec, '-H', 'project=default'];
    await runExample(command, {}, lines(`kcat-${codec}`));
    await untilJudged(app, `kcat-${codec}`, RUNS);
  });

  itWith('java').each(CODECS)("takes %s from Kafka's Java producer", async (codec) => {
    const java = ['java', '-XX:TieredStopAtLevel=1', '-cp', await kafkaClassPath()];
    await runExample([...java, 'examples/kafka/Produce.java', broker, topic, codec], {}, lines(`java-${codec}`));
    await untilJudged(app, `java-${codec}`, RUNS);
  });

  it('takes a committed transaction, and nothing of an aborted one', async () => {
    const transactional = kafka.producer({ transactionalId: topic, createPartitioner: () => () => 0 });
    await transactional.connect();
    for (const ending of ['abort', 'commit']) {
      const transaction = await transactional.transaction();
      const messages = [{ value: JSON.stringify({ run_id: ending, agent: 'transactional' }) }];
      await transaction.send({ topic, messages, compression: GZIP });
      await transaction[ending]();
    }
    await transactional.disconnect();
    await expectRun(app, 'commit', { agent: 'transactional' });
    expect((await app.api('GET', '/runs/abort')).status).toBe(404);
  });

  it('runs the Node example', async () => {
    const runId = await runExample([process.execPath, 'examples/kafka/produce.mjs', broker, topic]);
    await expectRun(app, runId.trim(), { agent: 'billing-helper', fingerprint: { input_tokens: 380 } });
  });

  it("assembles the Collector's exports, in both encodings and on any partitions", async () => {
    const { id, spans } = agentTrace('collected');
    const encode = (request, at) => (at % 2 === 0 ? asProtobuf(request) : JSON.stringify(request));
    await produce(spans.map((one, partition) => ({ partition, value: encode(exportOf([one]), partition) })));
    await expectRun(app, id, { ...WHOLE_RUN, agent: 'collected' });
  });

  it('keeps bad messages with their reasons, and goes on to the next', async () => {
    const huge = `{${'x'.repeat(3_000_000)}${randomBytes(600_000).toString('base64')}`;
    const values = ['{"run_id":', '{"run_id":"no-agent"}', huge, '\n{"run_id":"after-bad","agent":"a"}'];
    await produce(
      values.map((value) => ({ partition: 0, value })),
      GZIP,
    );
    await expectRun(app, 'after-bad', { agent: 'a' });
    const letters = await untilLetters(3);
    expect(letters).toMatchObject([
      { bytes: huge.length },
      { reason: 'agent: is required', origin: expect.stringContaining(`${topic}/0/`) },
      { reason: 'not valid JSON' },
    ]);
    const admin = kafka.admin();
    const offsets = await admin.connect().then(() => admin.fetchTopicOffsets(app.topic('traces.dead')));
    await admin.disconnect();
    expect(offsets.reduce((sum, { high }) => sum + Number(high), 0)).toBe(3);

    expect((await app.cli(['dead-letters'])).stdout).toContain('agent: is required');
    expect((await app.cli(['dead-letters', 'show', letters[1].id])).stdout).toBe(values[1]);
    expect(await app.cli(['dead-letters', 'resend', letters[1].id])).toMatchObject({ code: 1 });
    await untilLetters(3);
    await app.cli(['dead-letters', 'discard', ...letters.map(({ id }) => id)]);
    await untilLetters(0);
  });

  it("shows a message for an unknown project only to the installation's administrator, who can send it again", async () => {
    await produce([{ headers: { project: 'later' }, value: '{"run_id":"early","agent":"a"}' }]);
    const [letter] = await untilLetters(1);
    expect(letter.reason).toBe('there is no project named "later"');
    const { key } = (await app.api('POST', '/keys', { name: 'admin', role: 'admin' })).body;
    const asProjectAdmin = { authorization: `Bearer ${key}` };
    await untilLetters(0, asProjectAdmin);
    expect((await app.api('GET', `/dead-letters/${letter.id}`, undefined, asProjectAdmin)).status).toBe(404);

    await app.api('POST', '/projects', { name: 'later' });
    expect(await app.cli(['dead-letters', 'resend', '--all'])).toMatchObject({ code: 0 });
    await untilLetters(0);
    await eventually(async () =>
      expect((await app.api('GET', '/runs/early', undefined, { 'x-agentdrift-project': 'later' })).status).toBe(200),
    );
    expect((await app.api('GET', '/runs/early')).status).toBe(404);
  });

  it('sends an envelope again once the key that opens it has been added', async () => {
    const otherKey = 'k'.repeat(32);
    const traces = JSON.stringify([{ run_id: 'sealed', agent: 'a', versions: {} }]);
    const value = await new Keyring([otherKey]).seal({ projectId: 1, purpose: 'traces.raw' }, traces);
    await produce([{ headers: { 'agentdrift-envelope': '1', 'agentdrift-project-id': '1' }, value }]);
    const [{ id, reason }] = await untilLetters(1);
    expect(reason).toContain('cannot be opened');
    const { daemon } = app.daemons.find(({ service }) => service === 'api-gateway');
    daemon.env.AGENTDRIFT_ENCRYPTION_KEYS += `,${otherKey}`;
    await daemon.stop();
    await daemon.start();
    expect(await app.cli(['dead-letters', 'resend', id])).toMatchObject({ code: 0 });
    await expectRun(app, 'sealed', { agent: 'a' });
  });

  // Last, because an earlier test counts the messages on `traces.dead`.
  it.each(['fingerprints', 'drift.verdicts'])(
    "keeps a later release's message on %s as a dead letter",
    async (name) => {
      await producer.send({
        topic: app.topic(name),
        messages: [{ value: '{}', headers: { 'agentdrift-envelope': '2' } }],
      });
      const { id } = await eventually(async () => {
        const letter = (await app.get('/dead-letters')).dead_letters.find(({ origin }) => origin.includes(name));
        expect(letter.reason).toContain('a version that this release does not read');
        return letter;
      });
      expect((await app.cli(['dead-letters', 'resend', id])).code).toBe(1);
      expect((await app.cli(['dead-letters', 'discard', id])).code).toBe(0);
    },
  );
});
