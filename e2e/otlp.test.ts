import { gzipSync } from 'node:zlib';
import { eventually, queryOnce } from '@agentdrift/testbed';
import { deploy, describeWithServers, mode } from './support/deploy.js';
import { agentTrace, asProtobuf, expectRun, exportOf, PROMPT, span, WHOLE_RUN } from './support/otlp.js';
import { seeded, untilJudged } from './support/traces.js';

const PROTOBUF = { 'content-type': 'application/x-protobuf' };

describeWithServers('OTLP', () => {
  let app;
  const post = (body, headers = {}) =>
    fetch(`${app.url}/v1/traces`, {
      method: 'POST',
      headers: { authorization: `Bearer ${app.adminKey}`, 'content-type': 'application/json', ...headers },
      body,
    });
  const send = async (spans, service = 'shop') => {
    const resource = { 'service.name': service, 'service.version': '1' };
    const response = await post(asProtobuf(exportOf(spans, resource)), PROTOBUF);
    expect([response.status, await response.text()]).toEqual([200, '']);
  };
  /** A signal's mean over the agent's statistics, and the runs that count in them. */
  const statistic = async (name, signal) => {
    const { signals, current_runs } = await app.get(`/agents/${name}/compare?field=agent_version&a=0&b=1`);
    return [signals.find((row) => row.signal === signal).current, current_runs];
  };
  async function withOlderVersion(name) {
    await app.send([{ run_id: `${name}-old`, agent: name, versions: { agent_version: '0' } }]);
    await untilJudged(app, name, 1);
  }

  beforeAll(async () => {
    app = await deploy({ AGENTDRIFT_OTLP_TIMEOUT_SECONDS: '3' });
    if (mode === 'cluster') await app.addReplica('fingerprinter');
  });

  it('takes protobuf and gzipped JSON, and counts a retried export once', async () => {
    const [first, second] = [agentTrace('whole'), agentTrace('whole')];
    await send(first.spans);
    await send(first.spans);
    const response = await post(gzipSync(JSON.stringify(exportOf(second.spans))), { 'content-encoding': 'gzip' });
    expect([response.status, response.headers.get('content-type'), await response.json()]).toEqual([
      200,
      'application/json',
      {},
    ]);
    for (const { id } of [first, second]) await expectRun(app, id, { ...WHOLE_RUN, agent: 'whole' });
    await untilJudged(app, 'whole', 2);
  });

  it('assembles spans that are shuffled across concurrent requests', async () => {
    await withOlderVersion('shuffled');
    const traces = Array.from({ length: 40 }, () => agentTrace('shuffled'));
    const random = seeded(1);
    const requests: any[][] = Array.from({ length: 12 }, () => []);
    for (const one of traces.flatMap(({ spans }) => spans)) requests[Math.floor(random() * 12)].push(one);
    await Promise.all(requests.map((spans) => send(spans)));
    for (const { id } of traces) await expectRun(app, id, { ...WHOLE_RUN, agent: 'shuffled' });
    await untilJudged(app, 'shuffled', 41);
    expect(await statistic('shuffled', 'input_tokens')).toEqual([300, 40]);
  });

  it('closes a run whose root never comes as incomplete, and counts it once the root does come', async () => {
    const { id, spans } = agentTrace('rootless');
    await withOlderVersion('rootless');
    await send(agentTrace('rootless').spans);
    await untilJudged(app, 'rootless', 2);
    await send(spans.slice(0, 2), 'rootless');
    await expectRun(app, id, { incomplete: true, counted: false, status: null, fingerprint: { input_tokens: 100 } });
    expect((await app.get('/agents/rootless/runs')).runs).toHaveLength(3);
    expect(await statistic('rootless', 'input_tokens')).toEqual([300, 1]);
    await send(spans.slice(2), 'rootless');
    await expectRun(app, id, WHOLE_RUN);
    expect(await statistic('rootless', 'input_tokens')).toEqual([300, 2]);
  });

  it('amends a run with a late span, keeping the score that it was given', async () => {
    const { id, spans } = agentTrace('amended');
    await withOlderVersion('amended');
    await send(spans.slice(1));
    await expectRun(app, id, { fingerprint: { input_tokens: 200 } });
    await app.api('POST', `/runs/${id}/scores`, { eval_score: 0.5 });
    await send(spans.slice(0, 1));
    await expectRun(app, id, { ...WHOLE_RUN, eval_score: 0.5 });
    expect(await statistic('amended', 'input_tokens')).toEqual([300, 1]);
  });

  it('takes an evaluation from a later span that links to the run', async () => {
    const { id, spans } = agentTrace('judged');
    const events = [['gen_ai.evaluation.result', { 'gen_ai.evaluation.score.value': 0.25 }]];
    await send([span({ id: 1, events, links: [{ traceId: id, spanId: spans[3].spanId }] })]);
    await send(spans);
    await expectRun(app, id, { eval_score: 0.25 });
  });

  it('creates no agent for a trace with no AI spans', async () => {
    const marker = agentTrace('after-plain');
    await send([agentTrace('unused').spans[4], ...marker.spans], 'plain-service');
    await expectRun(app, marker.id, WHOLE_RUN);
    expect((await app.get('/agents?search=plain-service')).agents).toEqual([]);
  });

  it('refuses a bad span alone, and says so in the encoding of the request', async () => {
    const { id, spans } = agentTrace('partial');
    const request = exportOf([span({ id: 0 }), ...spans]);
    const errorMessage = 'spanId must be 8 bytes, not all zero';
    expect(await (await post(JSON.stringify(request))).json()).toEqual({
      partialSuccess: { rejectedSpans: '1', errorMessage },
    });
    const answer = Buffer.from(await (await post(asProtobuf(request), PROTOBUF)).arrayBuffer());
    expect(answer).toEqual(Buffer.concat([Buffer.of(0x0a, 40, 0x08, 1, 0x12, 36), Buffer.from(errorMessage)]));
    await expectRun(app, id, WHOLE_RUN);
  });

  it('answers a request that cannot succeed with a status message', async () => {
    const answer = async (...request: [any, any?]) => {
      const response = await post(...request);
      return [response.status, response.headers.get('content-type'), await response.text()];
    };
    expect(await answer('{')).toEqual([400, 'application/json', expect.stringContaining('"code":3')]);
    expect(await answer('{"traces":[]}')).toEqual([400, 'application/json', expect.stringContaining('/api/v1/traces')]);
    expect(await answer('\n\u007f', PROTOBUF)).toEqual([
      400,
      PROTOBUF['content-type'],
      expect.stringContaining('not an OTLP'),
    ]);
    expect(await answer('{}', { authorization: 'Bearer wrong' })).toEqual([
      401,
      'application/json',
      expect.stringContaining('"code":16'),
    ]);
    expect(await answer('', PROTOBUF)).toEqual([200, PROTOBUF['content-type'], '']);
  });

  it('keeps a run with too many spans as a dead letter', async () => {
    const { id, spans } = agentTrace('oversized');
    const tools = Array.from({ length: 10_000 }, (_, at) => ({ ...spans[1], spanId: String(1e15 + at) }));
    await send([...tools, ...spans]);
    await eventually(async () =>
      expect((await app.get('/dead-letters')).dead_letters).toMatchObject([
        { origin: `OTLP run ${id}`, reason: 'spans: more than 10000 spans' },
      ]),
    );
  });

  it('assembles only the start of a trace that is too large for memory, and says so', async () => {
    const { id, spans } = agentTrace('endless');
    const result = { key: 'gen_ai.tool.call.result', value: { stringValue: 'x'.repeat(31_000) } };
    const attributes = [...spans[1].attributes, result];
    await send(spans);
    for (let sent = 0; sent < 2800; sent += 700)
      await send(
        Array.from({ length: 700 }, (_, at) => ({ ...spans[1], attributes, spanId: String(1e15 + sent + at) })),
      );
    await eventually(async () =>
      expect((await app.get('/dead-letters')).dead_letters).toContainEqual(
        expect.objectContaining({ origin: `OTLP trace ${id}`, reason: expect.stringContaining('were left out') }),
      ),
    );
    await eventually(async () => expect((await app.get(`/runs/${id}`)).fingerprint.tool_calls).toBeGreaterThan(1600));
    await expectRun(app, id, { counted: false, incomplete: true });
  });

  it('does not count a run of several days by its last steps alone, but counts one that comes whole', async () => {
    const [inParts, whole] = [agentTrace('marathon'), agentTrace('marathon')];
    for (const { spans } of [inParts, whole]) {
      for (const early of [spans[0], spans[3], spans[4]])
        early.startTimeUnixNano = String(BigInt(early.startTimeUnixNano) - 2n * 86_400_000_000_000n);
    }
    await send(inParts.spans.slice(0, 2));
    await eventually(async () => {
      await queryOnce(app.databaseUrl, 'UPDATE otlp_traces SET due_at = now() WHERE trace_id = $1', [inParts.id]);
      expect((await app.api('GET', `/runs/${inParts.id}`)).body).toMatchObject({ incomplete: true });
    });
    // As the sweep does after a day.
    await queryOnce(app.databaseUrl, 'DELETE FROM otlp_traces WHERE trace_id = $1', [inParts.id]);
    await send([...inParts.spans.slice(2), ...whole.spans]);
    await expectRun(app, whole.id, { counted: true, fingerprint: { input_tokens: 300 } });
    await expectRun(app, inParts.id, { counted: false, incomplete: true });
  });

  it('keeps waiting spans, encrypted, through a crash', async () => {
    const { id, spans } = agentTrace('survivor');
    await send(spans.slice(0, 3));
    const held = `SELECT encode(body, 'escape') AS body FROM trace_blocks WHERE $1 = ANY(run_ids)`;
    await eventually(async () => {
      const [{ body }] = await queryOnce<any>(app.databaseUrl, held, [id]);
      expect(body).not.toContain(PROMPT);
    });
    await app.halt('SIGKILL');
    await app.start();
    await send(spans.slice(3));
    await expectRun(app, id, { ...WHOLE_RUN, agent: 'survivor', spans: [{}, { input: PROMPT }, {}, {}] });
  });

  it('imports an OTLP file', async () => {
    const [whole, rootless] = [agentTrace('imported'), agentTrace('imported')];
    const lines = [...whole.spans, rootless.spans[0]].map((one) => JSON.stringify(exportOf([one])));
    expect(await app.cli(['import', '-'], lines.join('\n'))).toMatchObject({ code: 0 });
    await expectRun(app, whole.id, WHOLE_RUN);
    await expectRun(app, rootless.id, { incomplete: true, counted: false });
  });
});
