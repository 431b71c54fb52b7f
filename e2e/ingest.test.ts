import { gzipSync } from 'node:zlib';
import { eventually } from '@agentdrift/testbed';
import { deploy, describeWithServers } from './support/deploy.js';
import { agentPath, supportRuns, untilJudged } from './support/traces.js';

describeWithServers('sending traces', () => {
  let app;
  beforeAll(async () => {
    app = await deploy();
  });
  const storedRun = (id) => eventually(() => app.get(`/runs/${encodeURIComponent(id)}`));

  it('stores a run with its spans and fingerprint', async () => {
    const at = (ms) => new Date(Date.UTC(2026, 8, 16, 9, 42, 0, ms)).toISOString();
    const answer = {
      type: 'llm',
      name: 'answer',
      model: 'gpt-4o',
      input_tokens: 3821,
      output_tokens: 911,
      cost_usd: 0.031,
    };
    const { status, body } = await app.api('POST', '/traces', {
      traces: [
        {
          run_id: 'r-1',
          agent: 'billing-helper',
          status: 'success',
          eval_score: 0.9,
          started_at: at(0),
          ended_at: at(2841),
          versions: { prompt_version: 18 },
          metadata: { tenant: 'acme', nested: { kept: true } },
          input: { question: 'Why was I charged twice?' },
          spans: [
            { ...answer, started_at: at(900), ended_at: at(2800) },
            { type: 'TOOL', name: 'ledger', started_at: at(10), ended_at: at(800), output: [1, 2], parent_id: null },
          ],
        },
      ],
    });
    expect({ status, body }).toEqual({ status: 202, body: { accepted: 1, rejected: [] } });
    expect(await storedRun('r-1')).toMatchObject({
      agent: 'billing-helper',
      versions: { prompt_version: '18', model: 'gpt-4o' },
      metadata: { tenant: 'acme', nested: { kept: true } },
      input: { question: 'Why was I charged twice?' },
      spans: [{ type: 'tool', name: 'ledger', output: [1, 2] }, answer],
      fingerprint: {
        steps: 2,
        latency_ms: 2841,
        input_tokens: 3821,
        cost_usd: 0.031,
        tools: { ledger: 1 },
        success: true,
      },
    });
  });

  it('refuses a bad trace alone, with its index, field and reason', async () => {
    const [good] = supportRuns('partial', 0, 1);
    const bad = { run_id: 'bad', agent: 'partial', spans: [{ type: 'llm', input_tokens: -1 }] };
    const mixed = await app.api('POST', '/traces', { traces: [bad, good, 'text'] });
    expect(mixed.status).toBe(202);
    expect(mixed.body).toMatchObject({
      accepted: 1,
      rejected: [
        { index: 0, run_id: 'bad', field: 'spans[0].input_tokens' },
        { index: 2, run_id: null, reason: 'a trace must be a JSON object' },
      ],
    });
    const none = await app.api('POST', '/traces', { traces: [bad] });
    expect(none.headers.get('content-type')).toContain('application/problem+json');
    expect(none.body).toMatchObject({ status: 400, accepted: 0, rejected: [{ index: 0, run_id: 'bad' }] });
  });

  it('counts a run once, however often and concurrently it is sent', async () => {
    const runs = supportRuns('repeated', 0, 120);
    await Promise.all([runs, runs.toReversed(), [...runs, ...runs], runs.slice(40)].map((batch) => app.send(batch)));
    await app.send([...runs, ...supportRuns('repeated', 120, 1)]);
    await untilJudged(app, 'repeated', 121);
    const { versions } = await app.get('/agents/repeated/versions');
    expect(versions.filter(({ field }) => field === 'prompt_version')).toMatchObject([{ value: '1', runs: 121 }]);
  });

  it('takes any Unicode, and keeps names that differ only in what Postgres cannot hold apart', async () => {
    const agent = 'équipe/支援 100%?#';
    const text = 'nul \0 lone \ud800 emoji 🦉';
    const trace = (run_id) => ({
      run_id,
      agent,
      input: text,
      versions: { v: text },
      metadata: { text },
      spans: [{ type: 'tool', name: text }],
    });
    await app.send([trace('a\0'), trace('a\ud800'), trace('a\ud801'), trace('a/b')]);
    await untilJudged(app, agent, 4);
    expect((await storedRun('a\0')).input).toBe(text);
    expect((await storedRun('a/b')).run_id).toBe('a/b');
    expect((await app.get(`${agentPath(agent)}/runs`)).runs).toHaveLength(4);
  });

  it('takes gzip, and a body with any content type', async () => {
    const body = gzipSync(JSON.stringify({ traces: supportRuns('zipped', 0, 3) }));
    const answer = await app.api('POST', '/traces', body, { 'content-encoding': 'gzip', 'content-type': 'text/plain' });
    expect(answer.body.accepted).toBe(3);
  });

  it('cuts oversized text and keeps the run, even when the text does not compress', async () => {
    const noise = () => Buffer.from(crypto.getRandomValues(new Uint8Array(60_000))).toString('base64');
    const spans = Array.from({ length: 60 }, () => ({ type: 'llm', output: noise() }));
    await app.send(['huge-1', 'huge-2', 'huge-3'].map((run_id) => ({ run_id, agent: 'huge', spans })));
    await untilJudged(app, 'huge', 3);
    const run = await storedRun('huge-3');
    expect(run.spans[59]).toMatchObject({
      cut: true,
      output: expect.stringMatching(/…\[cut\]$/),
      output_chars: 80_000,
    });
    expect(run.fingerprint).toMatchObject({ llm_calls: 60, response_chars: 80_000 });
  });

  it.each([
    ['broken JSON', '{"traces": [', {}, 400, 'not valid JSON'],
    ['broken gzip', 'plain', { 'content-encoding': 'gzip' }, 400, 'not valid gzip'],
    ['another encoding', '{}', { 'content-encoding': 'br' }, 415, 'gzip'],
    ['a body that is too large', ' '.repeat(33 * 2 ** 20), {}, 413, '32 MiB'],
    [
      'a body that unpacks too large',
      gzipSync(Buffer.alloc(40 * 2 ** 20)),
      { 'content-encoding': 'gzip' },
      413,
      '32 MiB',
    ],
    [
      'deep nesting',
      `{"run_id":"d","agent":"d","input":${'['.repeat(50_000)}${']'.repeat(50_000)}}`,
      {},
      400,
      'nested deeper',
    ],
  ])('names the cause when it refuses %s', async (_name, body, headers, status, cause) => {
    expect((await app.api('POST', '/traces', body, headers)).body).toMatchObject({
      status,
      detail: expect.stringContaining(cause),
    });
  });

  it('does not let a run from the far future stay the newest', async () => {
    await app.send([{ run_id: 'future', agent: 'clock', started_at: '2999-01-01T00:00:00Z' }]);
    await untilJudged(app, 'clock', 1);
    await app.send([{ run_id: 'present', agent: 'clock', started_at: new Date().toISOString() }]);
    await untilJudged(app, 'clock', 2);
    expect((await app.get('/agents/clock/runs')).runs.map(({ run_id }) => run_id)).toEqual(['present', 'future']);
  });

  it('files version values past the daily limit under "other", and refuses no run', async () => {
    await app.send(
      supportRuns('churn', 0, 130, { startMs: Date.UTC(2026, 0, 5) }).map((run, i) => ({
        ...run,
        versions: { build: `b${i}` },
      })),
    );
    await untilJudged(app, 'churn', 130);
    const builds = (await app.get('/agents/churn/versions')).versions.filter(({ field }) => field === 'build');
    expect(builds).toHaveLength(101);
    expect(builds.find(({ value }) => value === 'other').runs).toBe(30);
  });
});
