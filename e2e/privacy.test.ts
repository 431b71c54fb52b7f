import { setTimeout as sleep } from 'node:timers/promises';
import { eventually } from '@agentdrift/testbed';
import { Partitioners } from 'kafkajs';
import { Keyring } from '../libs/platform/src/encryption/keyring.js';
import { SEALED, UNSEALED_COLUMNS } from './support/sealed-columns.js';
import { agent, chat } from '../libs/traces/test/otlp/exports.js';
import { deploy, describeWithServers, mode } from './support/deploy.js';
import { asProtobuf, expectRun, exportOf, span } from './support/otlp.js';
import { replayedAgent, startStandInProvider } from './support/replay.js';
import { kafkaOf, keysOf, placesWith, redisContent, sql, tables, topicMessages, unsealed } from './support/stored.js';
import { supportRuns, untilJudged } from './support/traces.js';

const MARKER = 'marker-of-private-text';
const SECRET = 'sk-proj-Zx81Qw7Lm2Rt9Vb4Nk6Yp3Hs5';
const TEXT = `${MARKER} ${SECRET} 4111 1111 1111 1111.`;
const DAY_MS = 86_400_000;
const inCluster = mode === 'cluster';

const textRun = (run_id, fields = {}) => ({
  run_id,
  agent: 'texts',
  input: TEXT,
  error: TEXT,
  metadata: { key: SECRET, note: TEXT.repeat(4) },
  spans: [
    {
      type: 'llm',
      input: TEXT,
      output: `I cannot help with ${TEXT}`,
      request: { messages: [{ role: 'user', content: TEXT }] },
    },
  ],
  ...fields,
});

const traceId = (digit) => digit.repeat(32);
const modelSpan = (digit, attributes = {}) =>
  span({
    id: 2,
    parent: 1,
    traceId: traceId(digit),
    origin: Date.now() - 60_000,
    attributes: { ...chat(5, 5), 'gen_ai.prompt': TEXT, 'gen_ai.completion': TEXT, ...attributes },
  });
const rootSpan = (digit) =>
  span({ id: 1, traceId: traceId(digit), origin: Date.now() - 60_000, attributes: agent('otel') });

describeWithServers('privacy', () => {
  let app, producer, provider;
  const produce = (...values) =>
    producer?.send({ topic: app.topic('traces.raw'), messages: values.map((value) => ({ value })) });
  const count = async (rows) => Number((await sql(app, `SELECT count(*) FROM ${rows}`))[0].count);
  const untilCount = (rows, expected) => eventually(async () => expect(await count(rows)).toBe(expected));
  const everything = async () => ({ ...(await tables(app)), ...(await unsealed(app)), logs: app.logs });
  const succeed = async (...args) => {
    const result = await app.cli(args);
    expect(result).toMatchObject({ code: 0, stderr: '' });
    return result.stdout;
  };

  async function sendSpans(spans, asBytes = false) {
    const response = await fetch(`${app.url}/v1/traces`, {
      method: 'POST',
      headers: {
        authorization: `Bearer ${app.adminKey}`,
        'content-type': asBytes ? 'application/x-protobuf' : 'application/json',
      },
      body: asBytes ? asProtobuf(exportOf(spans)) : JSON.stringify(exportOf(spans)),
    });
    expect(response.status).toBe(200);
  }

  async function inNewProject(name) {
    await app.api('POST', '/projects', { name });
    return async (method, path, body?) => (await app.api(method, path, body, { 'x-agentdrift-project': name })).body;
  }

  /** As Kafka does when offsets are lost: each message once more, with its first time. Returns once all are consumed. */
  async function redeliverEverything() {
    const admin = kafkaOf(app).admin();
    const consumers = { 'traces.raw': 'fingerprinter', 'traces.otlp': 'fingerprinter', fingerprints: 'detector' };
    const messages = await topicMessages(app);
    for (const [name, service] of Object.entries(consumers)) {
      const topic = app.topic(name);
      for (const message of messages) if (message.topic === topic) await producer.send({ topic, messages: [message] });
      await eventually(async () => {
        const ends = await admin.fetchTopicOffsets(topic);
        const [{ partitions }] = await admin.fetchOffsets({
          groupId: app.topic(`agentdrift.${service}.${name}`),
          topics: [topic],
        });
        const behind = ends.filter(
          ({ partition, high }) =>
            high !== '0' && partitions.find((own) => own.partition === partition).offset !== high,
        );
        expect(behind).toEqual([]);
      });
    }
    await admin.disconnect();
  }

  beforeAll(async () => {
    provider = await startStandInProvider();
    app = await deploy({
      AGENTDRIFT_ALLOWED_HOSTS: provider.host,
      AGENTDRIFT_SWEEP_SECONDS: '1',
      AGENTDRIFT_OTLP_TIMEOUT_SECONDS: '3600',
    });
    if (!inCluster) return;
    producer = kafkaOf(app).producer({ createPartitioner: Partitioners.DefaultPartitioner });
    await producer.connect();
  });
  afterAll(() => Promise.all([provider.close(), producer?.disconnect()]));

  it('has every bytea column either registered for rotation or declared unsealed', async () => {
    const columns = await sql(
      app,
      `SELECT table_name || '.' || column_name AS name FROM information_schema.columns WHERE table_schema = 'public' AND udt_name IN ('bytea', '_bytea')`,
    );
    const declared = [...Object.values(SEALED).map(({ table, column }) => `${table}.${column}`), ...UNSEALED_COLUMNS];
    expect(columns.map(({ name }) => name).sort()).toEqual(declared.sort());
  });

  it('shows text nowhere without the keys, and secrets not even with them, whichever way they came in', async () => {
    await app.send([textRun('http')]);
    await app.api('POST', '/traces', `{"input": "${TEXT}"`);
    await app.api('POST', '/traces', textRun('refused', { status: TEXT }));
    await app.cli(['import', '-'], JSON.stringify(textRun('imported')));
    await app.api('PATCH', '/agents/texts/settings', { config: { system_prompt: MARKER } });
    await app.api('POST', '/integrations', {
      name: 'pager',
      type: 'webhook',
      url: `${provider.account('hook').url}/${MARKER}`,
    });
    const replayed = await replayedAgent(app, provider, 'replayed', {
      sessions: 3,
      span: { output: TEXT },
      variants: { terse: { system_prompt: MARKER } },
    });
    replayed.respond = () => ({ text: `Again: ${TEXT}` });
    expect(await replayed.replay()).toMatchObject({ status: 'completed', done: 3 });
    await sendSpans([modelSpan('1'), rootSpan('1'), modelSpan('2')]);
    await sendSpans([modelSpan('3'), rootSpan('3')], true);
    await produce(
      JSON.stringify(textRun('produced')),
      asProtobuf(exportOf([modelSpan('4'), rootSpan('4')])),
      JSON.stringify(textRun('dead', { status: 'unheard of' })),
      `not JSON: ${TEXT}`,
    );
    await untilJudged(app, 'texts', inCluster ? 3 : 2);
    await untilJudged(app, 'otel', inCluster ? 3 : 2);
    await untilCount('dead_letters', inCluster ? 2 : 0);
    await expectRun(app, 'http', {
      input: `${MARKER} [redacted:secret] [redacted:card].`,
      fingerprint: { refused: true, response_chars: `I cannot help with ${TEXT}`.length },
    });

    const [plain, opened] = [{ ...(await tables(app)), logs: app.logs }, await unsealed(app)];
    if (inCluster) {
      plain.redis = await redisContent(app);
      const keyring = new Keyring(keysOf(app));
      const written = (await topicMessages(app)).filter(({ headers }) => headers['agentdrift-envelope']);
      plain.topics = written.map(({ key, value }) => `${key} ${value}`).join();
      const open = ({ topic, value, headers }) =>
        keyring.open(
          { projectId: Number(headers['agentdrift-project-id']), purpose: topic.slice(app.topic('').length) },
          value,
        );
      const decoded = (_, base64) => Buffer.from(base64, 'base64').toString();
      opened.topics = (await Promise.all(written.filter(({ value }) => value[0] === 1).map(open)))
        .join()
        .replace(/"value_base64":"([^"]*)"/g, decoded);
    }
    expect(placesWith(plain, MARKER)).toEqual([]);
    expect(placesWith(opened, MARKER)).toEqual(
      expect.arrayContaining([
        'trace_blocks.body',
        'agent_configs.body',
        'integrations.body',
        'replay_settings.body',
        'replay_sessions.body',
        'replay_results.body',
        ...(inCluster ? ['dead_letters.body', 'topics'] : []),
      ]),
    );
    for (const places of [plain, opened]) {
      expect([...placesWith(places, SECRET), ...placesWith(places, '4111 1111')]).toEqual([]);
    }
  });

  it("applies a project's own rules from the answer on, and keeps every signal with no text", async () => {
    const call = await inNewProject('strict');
    const stored = async (run) => {
      await call('POST', '/traces', run);
      return eventually(async () => {
        const found = await call('GET', `/runs/${run.run_id}`);
        expect(found.run_id).toBe(run.run_id);
        return found;
      });
    };
    const whole = await stored(textRun('whole'));
    await succeed('privacy', '--project', 'strict', '--redact', 'emails', '--pattern', String.raw`ticket=T-\d+`);
    expect((await stored(textRun('custom', { input: 'T-17 ada@example.com' }))).input).toBe(
      '[redacted:ticket] [redacted:email]',
    );
    expect(await succeed('privacy', '--project', 'strict', '--no-store-text')).toMatch(/ticket=.*\nText +not stored/);
    const bare = await stored(textRun('bare'));
    expect(JSON.stringify(bare)).not.toContain(MARKER);
    expect(bare.fingerprint).toEqual(whole.fingerprint);
    expect((await app.get('/privacy')).redaction).toMatchObject({ store_text: true, patterns: [] });

    const refusal = async (path, body) => (await call(path === '/privacy' ? 'PATCH' : 'POST', path, body)).detail;
    expect(await refusal('/privacy', { redaction: { patterns: [{ name: 'x', pattern: '(' }] } })).toMatch(
      /patterns\[0\].*RE2/,
    );
    expect(await refusal('/privacy', { retention: { trace_days: 91 } })).toMatch(/cannot exceed/);
    expect(await refusal('/erasures', { kind: 'metadata', key: 'user', value: 'ada@example.com' })).toMatch(
      /redacts this value/,
    );
    expect(await refusal('/erasures', { kind: 'project', project: 'default' })).toMatch(/has to name it/);
  });

  it('exports runs that import to the same fingerprints', async () => {
    await app.send([
      ...supportRuns('texts', 0, 600),
      textRun('long', { spans: [{ type: 'llm', output: TEXT.repeat(900) }] }),
    ]);
    await app.api('POST', '/runs/texts-3/scores', { eval_score: 0.25 });
    await untilJudged(app, 'texts', inCluster ? 604 : 603);
    await expectRun(app, 'texts-3', { eval_score: 0.25 });
    const call = await inNewProject('copy');
    expect(await app.cli(['import', '-', '--project', 'copy'], await succeed('export'))).toMatchObject({ code: 0 });
    for (const path of ['/agents/texts/runs?limit=1000', '/agents/otel/runs']) {
      await eventually(async () => expect(await call('GET', path)).toEqual(await app.get(path)));
    }
    expect((await succeed('export', 'otel')).trim().split('\n')).toHaveLength(inCluster ? 3 : 2);
    expect((await app.cli(['export', 'nobody'])).stderr).toMatch(/no agent/);
  });

  describe('erasure', () => {
    const PERSON = 'person-to-forget';
    const startMs = Date.now() - 1_800_000;
    const shopRuns = (from, length, loops = 0) =>
      supportRuns('shop', from, length, { startMs }).map((_, at) => {
        const theirs = (from + at) % 2 === 0;
        const [run] = supportRuns('shop', from + at, 1, {
          startMs,
          loops: theirs ? loops : 0,
          metadata: { user: theirs ? PERSON : 'another' },
        });
        return theirs ? { ...run, run_id: `theirs-${from + at}`, input: 'what-they-wrote' } : run;
      });
    const runs = [...shopRuns(0, 300), ...shopRuns(300, 200, 4)];

    it('removes every trace of the runs with a metadata value, and nothing else', async () => {
      await app.send(runs.slice(1, 2));
      await app.api('PATCH', '/agents/shop/settings', { segment_by: 'user' });
      await app.send(runs);
      await app.send(runs.slice(0, 10));
      await app.api('POST', '/runs/theirs-0/scores', { eval_score: 1 });
      await sendSpans([modelSpan('5', { metadata: JSON.stringify({ user: PERSON }) })]);
      await sendSpans([{ ...modelSpan('5', { 'gen_ai.prompt': 'what-they-wrote' }), spanId: '3'.repeat(16) }]);
      await produce(JSON.stringify({ ...runs[0], status: 'unheard of' }));
      expect(await untilJudged(app, 'shop', 500)).toMatchObject({ status: 'drift' });
      await untilCount(`otlp_traces WHERE trace_id = '${traceId('5')}' AND cardinality(block_ids) = 2`, 1);
      await untilCount(`incidents WHERE agent_id = (SELECT id FROM agents WHERE name = 'shop')`, 1);
      const before = await everything();
      expect(placesWith(before, PERSON)).toEqual(
        expect.arrayContaining(['runs', 'summaries', 'episodes', 'watches.state', 'incidents', 'deliveries']),
      );
      expect(placesWith(before, 'theirs-')).toEqual(
        expect.arrayContaining(['trace_blocks', 'episodes', 'verdicts', 'late_scores']),
      );

      expect(await succeed('erase', 'metadata', `user=${PERSON}`)).toBe('Erased 250 runs.\n');
      if (inCluster) await redeliverEverything();
      expect((await app.api('POST', '/traces', runs.slice(0, 2))).body).toMatchObject({
        accepted: 1,
        rejected: [{ reason: expect.stringContaining('erased') }],
      });

      const after = await everything();
      expect(placesWith(after, PERSON)).toEqual(['erasures.tombstone']);
      expect([
        ...placesWith(after, 'theirs-'),
        ...placesWith(after, 'what-they-wrote'),
        ...placesWith(after, traceId('5')),
      ]).toEqual([]);
      await untilJudged(app, 'shop', 250);
      expect(
        (await app.get('/agents/shop/versions')).versions.find(({ field }) => field === 'prompt_version').runs,
      ).toBe(250);
      expect((await app.get('/runs/shop-1')).spans).toHaveLength(runs[1].spans.length);
      expect(await count(`otlp_traces WHERE trace_id = '${traceId('2')}'`)).toBe(1);
      await app.send(supportRuns('shop', 500, 10, { startMs }));
      await untilJudged(app, 'shop', 260);
    });

    it('erases a run, an agent and a project, each apart from the rest', async () => {
      await app.send(supportRuns('doomed', 0, 50).map((run) => ({ ...run, input: 'said-to-doomed' })));
      await app.send([{ run_id: 'shop-1', agent: 'doomed' }]);
      await untilJudged(app, 'doomed', 50);
      const outputs = await Promise.all([
        succeed('erase', 'run', traceId('1')),
        succeed('erase', 'run', 'replayed-1'),
        succeed('erase', 'agent', 'doomed'),
        succeed('erase', 'project', 'copy', '--project', 'copy'),
      ]);
      expect(outputs).toEqual([
        'Erased 1 run.\n',
        'Erased 1 run.\n',
        'Erased 50 runs.\n',
        `Erased ${inCluster ? 610 : 608} runs.\n`,
      ]);
      if (inCluster) await redeliverEverything();
      await sendSpans([modelSpan('1'), rootSpan('1')]);

      const after = await everything();
      const isRecord = (place) => /^(erasures|audit)/.test(place);
      expect(
        [...placesWith(after, 'doomed'), ...placesWith(after, traceId('1'))].filter((place) => !isRecord(place)),
      ).toEqual([]);
      for (const table of ['agents', 'runs', 'trace_blocks']) {
        expect(await count(`${table} WHERE project_id = (SELECT id FROM projects WHERE name = 'copy')`)).toBe(0);
      }
      expect((await app.get('/runs/shop-1')).spans).not.toHaveLength(0);
      expect(placesWith(after, 'Where is parcel 1?')).toEqual([]);
      expect(placesWith(after, 'Where is parcel 2?')).toEqual([
        'trace_blocks.body',
        'replay_sessions.body',
        'replay_results.body',
      ]);
      expect(await succeed('erase', 'list')).toMatch(/done +50 +agent doomed/);
      await app.send(supportRuns('doomed', 0, 5));
      await untilJudged(app, 'doomed', 5);
    });
  });

  it('sweeps by arrival: bodies, then runs, then summaries, episodes and idle agents; a pin stays', async () => {
    const call = await inNewProject('ageing');
    const startMs = Date.now() - 500 * DAY_MS;
    const traces = [
      ...supportRuns('idle', 0, 2500, { startMs }),
      ...supportRuns('pinned', 0, 300, { startMs }),
      ...supportRuns('pinned', 300, 300, { startMs, loops: 4 }),
    ];
    await call('POST', '/traces', {
      traces: [...traces, ...supportRuns('idle', 2500, 1, { startMs: Date.now() - 3_000_000 })],
    });
    const untilRuns = (expected) =>
      eventually(async () => {
        const { agents } = await call('GET', '/agents');
        expect(
          Object.fromEntries(agents.map(({ name, runs, pending_runs }) => [name, pending_runs ? 'pending' : runs])),
        ).toEqual(expected);
      });
    await untilRuns({ idle: 2501, pinned: 600 });
    await call('POST', '/agents/pinned/baseline', {
      from: new Date(startMs + 300_000),
      to: new Date(startMs + 600_000),
    });
    const project = `project_id = (SELECT id FROM projects WHERE name = 'ageing')`;
    const agents = `agent_id IN (SELECT id FROM agents WHERE ${project})`;
    const environments = `environment_id IN (SELECT id FROM environments WHERE ${agents})`;
    // The agents' locks come first, as they do in a look, or the two could deadlock.
    const age = (days) =>
      sql(
        app,
        `SELECT FROM agents WHERE ${project} FOR NO KEY UPDATE;
         UPDATE trace_blocks SET created_at = created_at - interval '${days} days' WHERE ${project};
         UPDATE runs SET arrived_at = arrived_at - interval '${days} days', started_us = started_us - ${days * DAY_MS}000 WHERE ${project};
         UPDATE summaries SET written_at = written_at - interval '${days} days', bucket_ms = bucket_ms - ${days * DAY_MS} WHERE ${environments};
         UPDATE episodes SET found_at = found_at - interval '${days} days', resolved_at = resolved_at - interval '${days} days' WHERE ${project};
         UPDATE environments SET created_at = created_at - interval '${days} days' WHERE ${agents};
         UPDATE agents SET created_at = created_at - interval '${days} days' WHERE ${project};`,
      );
    const others = await count(`runs WHERE NOT ${project}`);
    const fine = `summaries WHERE ${environments} AND width_minutes = 5`;
    expect(await count(fine)).toBeGreaterThan(0);

    await age(29);
    await untilCount(fine, 0);
    expect((await call('GET', '/runs/idle-0')).spans).not.toHaveLength(0);
    await age(2);
    await untilCount(`trace_blocks WHERE ${project}`, 0);
    expect(await call('GET', '/runs/idle-0')).toMatchObject({ run_id: 'idle-0', spans: [] });
    await call('PATCH', '/privacy', { retention: { fingerprint_days: 30 } });
    await untilRuns({ idle: 0, pinned: 0 });
    expect((await call('GET', '/agents/idle/versions')).versions[0].runs).toBe(2501);
    expect(await count(`episodes WHERE ${project}`)).toBeGreaterThan(0);
    await age(370);
    await untilRuns({ pinned: 0 });
    await untilCount(`summaries WHERE ${environments}`, 0);
    await untilCount(`episodes WHERE ${project}`, 0);
    expect((await call('GET', '/agents/pinned/baseline')).pins).toHaveLength(1);
    expect(await count(`runs WHERE NOT ${project}`)).toBe(others);
  });

  it("sweeps a replay's text with the bodies that it came from", async () => {
    await sql(
      app,
      `UPDATE runs SET arrived_at = now() - interval '31 days' WHERE run_id = 'replayed-0';
      UPDATE replay_sessions SET created_at = now() - interval '31 days' WHERE run_id = 'replayed-0'`,
    );
    for (const table of ['replay_sessions', 'replay_results'])
      await untilCount(`${table} WHERE run_id LIKE 'replayed-%'`, 1);
    expect((await app.get('/agents/replayed/replays')).replays).toMatchObject([{ done: 3 }]);
  });

  async function restart(services, keys) {
    app.variables.AGENTDRIFT_ENCRYPTION_KEYS = keys.join();
    const daemons = app.daemons.filter(({ service }) => services(service)).map(({ daemon }) => daemon);
    for (const daemon of daemons) daemon.env.AGENTDRIFT_ENCRYPTION_KEYS = keys.join();
    await Promise.all(daemons.map((daemon) => daemon.stop().then(() => daemon.start())));
  }

  /** In the worst order: ingest seals with a key that the fingerprinter does not have yet. */
  async function rotateCluster() {
    const keys = ['n'.repeat(32), ...keysOf(app)];
    await restart((service) => service === 'ingest', keys);
    await restart((service) => service !== 'ingest', keys);
    expect(await succeed('encryption', 're-encrypt')).toMatch(/needed until[^]*Keep all/);
    expect((await app.cli(['encryption', 'rotate'])).stderr).toMatch(/come from AGENTDRIFT_ENCRYPTION_KEYS/);
    await sql(app, `UPDATE encryption_keys SET last_used_at = last_used_at - interval '8 days'`);
    return succeed('encryption', 're-encrypt');
  }

  it('rotates its key under load and loses nothing; then starts without the old key, and not without the new', async () => {
    const [old] = keysOf(app);
    let [sent, sending] = [0, true];
    const load = (async () => {
      for (; sending; sent += 20) {
        const batch = supportRuns('loaded', sent, 20, { everyMs: 1 });
        await (inCluster ? eventually(() => app.send(batch)) : app.send(batch));
        await sleep(50);
      }
    })();
    const rotation = inCluster ? rotateCluster() : succeed('encryption', 'rotate');
    expect(await rotation.finally(() => (sending = false))).toMatch(/Only backups need an older key/);
    await load;
    await untilJudged(app, 'loaded', sent);
    const [fresh] = keysOf(app);
    expect(placesWith(await unsealed(app, [fresh]), MARKER)).toContain('agent_configs.body');

    const isGateway = (service) => service === 'all' || service === 'api-gateway';
    await expect(restart(isGateway, [old])).rejects.toThrow(/not in AGENTDRIFT_ENCRYPTION_KEYS/);
    await restart(isGateway, [fresh]);
    expect((await succeed('export', 'loaded')).trim().split('\n')).toHaveLength(sent);
  });
});
