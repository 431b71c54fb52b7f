import { randomBytes } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { eventually, queryOnce, Receiver } from '@agentdrift/testbed';
import * as zstd from '@bokuweb/zstd-wasm';
import { CompressionCodecs, CompressionTypes, Kafka, logLevel } from 'kafkajs';
import { aroundValue, record } from '../libs/platform/test/encoded-records.js';
import { chat } from '../libs/traces/test/otlp/exports.js';
import { calmAgent, succeed } from './support/alerts.js';
import { deploy, describeWithServers, infrastructure, mode } from './support/deploy.js';
import { exportOf, span } from './support/otlp.js';

const MAX_MB = 512;
const NOISY = { 'x-agentdrift-project': 'noisy' };
const GZIPPED = { ...NOISY, 'content-encoding': 'gzip' };
const TEXT = 'Your parcel left the depot this morning. '.repeat(760);

const many = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const wordy = (agent, n) => ({ run_id: `${agent}-${n}`, agent, spans: [{ type: 'llm', input: TEXT, output: 'Yes.' }] });

/** Linux alone remembers a process's highest resident size. Elsewhere, only the limit on the heap holds it. */
const HAS_PEAKS = existsSync('/proc/self/clear_refs');
const forgetPeak = ({ pid }) => HAS_PEAKS && writeFileSync(`/proc/${pid}/clear_refs`, '5');
const peakMb = ({ pid }) =>
  HAS_PEAKS ? Math.round(Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) / 1024) : 0;

describeWithServers(`processes that are held to ${MAX_MB} MB`, () => {
  const receiver = new Receiver();
  const figures = [];
  let app;

  const post = (body, headers = NOISY) => app.api('POST', '/traces', body, headers);
  const expectRuns = (agent, runs) =>
    eventually(async () => {
      const { agents } = (await app.api('GET', `/agents?search=${agent}`, undefined, NOISY)).body;
      expect(agents).toMatchObject([{ runs, pending_runs: 0 }]);
    }, 150_000);
  const expectLetter = (reason) =>
    eventually(async () =>
      expect((await app.api('GET', '/dead-letters', undefined, NOISY)).body.dead_letters).toContainEqual(
        expect.objectContaining({ reason: expect.stringContaining(reason) }),
      ),
    );

  /** An agent of another project drifts as soon as `begin` has resolved, and has to page while `finish` waits. */
  async function expectPageDuring(input, begin, finish) {
    const name = `quiet-${figures.length}`;
    const quiet = await calmAgent(app, name);
    for (const { daemon } of app.daemons) forgetPeak(daemon);
    const begun = await begin();
    const driftedAt = performance.now();
    await Promise.all([quiet.drift(), finish(begun)]);
    const page = await eventually(() => {
      const found = receiver.requests.find(({ body }) => JSON.parse(body).agent === name);
      expect(JSON.parse(found.body).type).toBe('drift.detected');
      return found;
    });
    const [{ service, mb }] = app.daemons
      .map(({ service, daemon }) => ({ service, mb: peakMb(daemon) }))
      .sort((a, b) => b.mb - a.mb);
    figures.push(`${input}: paged in ${Math.round(page.at - driftedAt)} ms; peak ${mb} MB (${service})`);
    expect(mb).toBeLessThan(MAX_MB);
  }

  /** Writes a batch that is compressed already, in frames or members, so that this process never holds it whole. */
  async function produce(compression, count, frames) {
    CompressionCodecs[compression] = () => ({ compress: async () => Buffer.concat(frames) });
    const kafka = new Kafka({ brokers: [infrastructure().kafka], logLevel: logLevel.NOTHING });
    const producer = kafka.producer({ createPartitioner: () => () => 0 });
    await producer.connect();
    await producer.send({ topic: app.topic('traces.raw'), compression, messages: many(count, () => ({ value: '' })) });
    await producer.disconnect();
  }

  beforeAll(async () => {
    [app] = await Promise.all([
      deploy({ NODE_OPTIONS: `--max-old-space-size=${MAX_MB}`, AGENTDRIFT_ALLOWED_HOSTS: '127.0.0.1' }),
      receiver.start(),
      zstd.init(),
    ]);
    await succeed(app, 'POST', '/projects', { name: 'noisy' });
    await succeed(app, 'POST', '/integrations', { name: 'hook', type: 'webhook', url: receiver.url('/hook') });
  });
  afterAll(() => {
    receiver.stop();
    process.stdout.write(`${mode}\n${figures.join('\n')}\n`);
  });

  it('count a recursive agent of 9,999 spans', async () => {
    const spans = many(3333, (level) => [
      { type: 'custom', name: 'agent', span_id: level, parent_id: level - 1 },
      { type: 'llm', model: 'gpt-4o', input_tokens: 10, output_tokens: 5, parent_id: level },
      { type: 'tool', name: 'search', cost_usd: 0.001, parent_id: level },
    ]).flat();
    const traces = many(5, (n) => ({ run_id: `recursive-${n}`, agent: 'recursive', spans }));
    await expectPageDuring(
      '5 traces of 9,999 nested spans',
      () => [post({ traces })],
      () => expectRuns('recursive', 5),
    );
  });

  it('refuse small gzip bodies of millions of empty objects', async () => {
    const body = gzipSync(`[${'{},'.repeat(10_000_000)}{}]`);
    await expectPageDuring(
      '4 gzip bodies of 10 million empty objects',
      () => many(4, () => post(body, GZIPPED)),
      async (sending) => {
        for (const { status } of await Promise.all(sending)) expect([413, 429]).toContain(status);
        expect((await post(body, GZIPPED)).status).toBe(413);
      },
    );
  });

  it('take some of a burst of large gzipped bodies, and have the others sent again', async () => {
    const body = gzipSync(JSON.stringify({ traces: many(1000, (n) => wordy('burst', n)) }));
    await expectPageDuring(
      '32 gzip bodies of 30 MiB',
      () => many(32, () => post(body, GZIPPED)),
      async (sending) => {
        expect(new Set((await Promise.all(sending)).map(({ status }) => status))).toEqual(new Set([202, 429]));
        await expectRuns('burst', 1000);
      },
    );
  });

  it('do the same for OTLP', async () => {
    const attributes = { ...chat(10, 5), 'gen_ai.prompt': TEXT };
    const spans = many(1000, () => span({ id: 1, traceId: randomBytes(16).toString('hex'), attributes }));
    const body = gzipSync(JSON.stringify(exportOf(spans, { 'service.name': 'exporter' })));
    const headers = { ...GZIPPED, authorization: `Bearer ${app.adminKey}`, 'content-type': 'application/json' };
    await expectPageDuring(
      '32 gzip OTLP exports of 30 MiB',
      () => many(32, () => fetch(`${app.url}/v1/traces`, { method: 'POST', headers, body })),
      async (sending) => {
        expect(new Set((await Promise.all(sending)).map(({ status }) => status))).toEqual(new Set([200, 429]));
        await expectRuns('exporter', 1000);
      },
    );
  });

  if (mode === 'cluster')
    it("count every run of a producer's zstd batch of 286 MB", async () => {
      const frames = many(92, (frame) => {
        const records = many(100, (n) =>
          record(JSON.stringify(wordy('zstd', 100 * frame + n)), 100 * frame + n, 'noisy'),
        );
        return zstd.compress(Buffer.concat(records), 1);
      });
      await expectPageDuring(
        'a zstd batch of 286 MB',
        () => produce(CompressionTypes.ZSTD, 9200, frames),
        () => expectRuns('zstd', 9200),
      );
    });

  if (mode === 'cluster')
    it("pass over a producer's gzip message of 450 MB, and say so", async () => {
      const [before, after] = aroundValue(450e6, 0, 'noisy').map((bytes) => gzipSync(bytes));
      const tenMegabytes = gzipSync(Buffer.alloc(1e7, 'x'));
      const next = gzipSync(record(JSON.stringify(wordy('behind', 0)), 1, 'noisy'));
      await expectPageDuring(
        'a gzip message of 450 MB',
        () => produce(CompressionTypes.GZIP, 2, [before, ...many(45, () => tenMegabytes), after, next]),
        () => Promise.all([expectRuns('behind', 1), expectLetter('450000000 bytes are over the limit')]),
      );
    });

  if (mode === 'cluster')
    it("keep a producer's messages of millions of empty objects as dead letters", async () => {
      const empties = `[${'{},'.repeat(10_000_000)}{}]`;
      const members = many(4, (at) => gzipSync(record(empties, at, 'noisy')));
      await expectPageDuring(
        '4 gzip messages of 10 million empty objects',
        () => produce(CompressionTypes.GZIP, 4, members),
        () =>
          eventually(async () =>
            expect(
              await queryOnce(app.databaseUrl, "SELECT FROM dead_letters WHERE reason LIKE 'more objects%'"),
            ).toHaveLength(4),
          ),
      );
    });

  it('count tools that differ only by an id as one', async () => {
    const calls = () => many(100, () => ({ type: 'tool', name: `GET /orders/${randomBytes(8).toString('hex')}` }));
    const traces = many(2000, (n) => ({ run_id: `orders-${n}`, agent: 'orders', spans: calls() }));
    await expectPageDuring(
      '2,000 runs with 100 ids each',
      () => [post({ traces })],
      () => expectRuns('orders', 2000),
    );
    const { fingerprint } = (await app.api('GET', '/runs/orders-0', undefined, NOISY)).body;
    expect(fingerprint.tools).toEqual({ 'GET /orders/«id»': 100 });
  });

  it('judge runs whose long tool names never recur, and hold no id to fold', async () => {
    const word = () => String.fromCharCode(...randomBytes(200).map((n) => 97 + (n % 26)));
    const calls = () => many(100, () => ({ type: 'tool', name: `GET /wiki/${word()}` }));
    const versions = (n) => Object.fromEntries(many(2, (field) => [`part_${field}`, `v${n % 3}`]));
    const traces = many(600, (n) => ({ run_id: `wiki-${n}`, agent: 'wiki', versions: versions(n), spans: calls() }));
    await expectPageDuring(
      '600 runs with 100 new names each',
      () => [post({ traces })],
      () => expectRuns('wiki', 600),
    );
  });

  it('refuse only the trace whose ids and models cannot fit in a message', async () => {
    const label = () =>
      String.fromCharCode(...new Uint16Array(randomBytes(512).buffer).map((n) => 0x3400 + (n % 0xa000)));
    const labelled = (count, fields) =>
      many(count, () => ({ type: 'llm', ...Object.fromEntries(fields.map((field) => [field, label()])) }));
    const { body } = await post({
      traces: [
        {
          run_id: 'too-long',
          agent: 'labels',
          spans: labelled(380, ['span_id', 'parent_id', 'model', 'provider', 'finish_reason']),
        },
        { run_id: 'many-models', agent: 'labels', spans: labelled(1000, ['model']) },
        { run_id: 'plain', agent: 'labels' },
      ],
    });
    expect(body).toMatchObject({ accepted: 2, rejected: [{ run_id: 'too-long', field: 'spans' }] });
    await expectRuns('labels', 2);
  });
});
