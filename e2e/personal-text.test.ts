import { eventually, Receiver } from '@agentdrift/testbed';
import { agent, chat } from '../libs/traces/test/otlp/exports.js';
import { succeed } from './support/alerts.js';
import { deploy, describeWithServers, mode } from './support/deploy.js';
import { exportOf, span } from './support/otlp.js';
import { placesWith, sql, tables, topicMessages, unsealed } from './support/stored.js';
import { supportRuns, untilJudged } from './support/traces.js';

const QUESTION = 'Can I get a refund for my divorce papers?';
const HASH = expect.stringMatching(/^\[hash:[\da-f]{24}\]$/);

describeWithServers('personal text', () => {
  let app;
  const receiver = new Receiver();
  const startMs = Date.now() - 1_800_000;
  beforeAll(async () => {
    await receiver.start();
    app = await deploy({ AGENTDRIFT_ALLOWED_HOSTS: '127.0.0.1', AGENTDRIFT_EVALUATION_SECONDS: '1' });
    await succeed(app, 'POST', '/integrations', { name: 'hook', type: 'webhook', url: receiver.url('/hook') });
  });
  afterAll(() => receiver.stop());

  const cli = async (...args) => {
    const result = await app.cli(args);
    expect(result).toMatchObject({ code: 0, stderr: '' });
    return result.stdout;
  };
  const notices = (name) => receiver.bodies('/hook').filter((notice) => notice.agent === name);
  const untilNotices = (name, count) =>
    eventually(() => {
      expect(notices(name).length).toBeGreaterThanOrEqual(count);
      return notices(name);
    });
  const readable = async () => {
    const watches = (await unsealed(app))['watches.state'];
    return { ...(await tables(app)), watches, logs: app.logs };
  };
  const runIds = async (name, ...filter) =>
    JSON.parse(await cli('runs', name, '--json', '--limit', '1000', ...filter)).runs.map(({ run_id }) => run_id);

  /** Every second run has the metadata, and those begin to loop. Each run is another user's. */
  async function sendDrift(name, metadata, settings = {}) {
    const runs = Array.from({ length: 500 }, (_, at) => {
      const options = at % 2 === 0 ? { metadata, loops: at < 300 ? 0 : 4 } : {};
      return { ...supportRuns(name, at, 1, { startMs, ...options })[0], user_id: `${name}-${at}@example.com` };
    });
    await succeed(app, 'PATCH', `/agents/${name}/settings`, settings);
    await app.send(runs);
    expect(await untilJudged(app, name, 500)).toMatchObject({ status: 'drift' });
  }
  const driftIn = (name, metadata, settings?) =>
    sendDrift(name, metadata, settings).then(async () => (await untilNotices(name, 1))[0]);

  it('keeps free text out of tables, topics and notices, and still finds runs by it', async () => {
    const notice = await driftIn('asked', { question: QUESTION }, { segment_by: 'question' });
    expect(notice.explanation.where).toMatchObject({ field: 'question', value: '[withheld]' });
    const sent = receiver.requests.map(({ body }) => body).join();
    const topics = mode === 'cluster' ? (await topicMessages(app)).map(({ value }) => value).join() : '';
    expect(placesWith({ ...(await readable()), sent, topics }, 'divorce')).toEqual([]);
    expect(placesWith({ sent, topics }, '@example.com')).toEqual([]);

    expect(await runIds('asked', '--metadata', `question=${QUESTION}`)).toHaveLength(250);
    expect(await runIds('asked', '--metadata', 'question=Can I get a refund?')).toEqual([]);
    expect((await app.get('/agents/asked/runs?user_id=asked-0@example.com')).runs).toMatchObject([
      { metadata: { question: HASH } },
    ]);
    expect((await app.get('/runs/asked-0')).metadata).toEqual({ question: QUESTION });
    await app.send(supportRuns('asked', 500, 1, { startMs, metadata: { question: 'Why?' } }));
    await untilJudged(app, 'asked', 501);
    const compared = await cli(
      'compare',
      'asked',
      '--json',
      '--field',
      'metadata.question',
      '--a',
      QUESTION,
      '--b',
      'Why?',
    );
    expect(JSON.parse(compared)).toMatchObject({ baseline_runs: 250, current_runs: 1 });
  });

  it('erases a label that only the erased runs had, also from reminders, and keeps one that others have', async () => {
    const notice = await driftIn('shared', { account: 'doe-family', house: 'No 7, the old mill' });
    expect(notice.explanation.where).toMatchObject({ field: 'account', value: 'doe-family' });
    expect(await cli('erase', 'user', 'shared-0@example.com')).toBe('Erased 1 run.\n');
    expect(placesWith(await readable(), 'doe-family')).toEqual(expect.arrayContaining(['episodes', 'deliveries']));

    expect(await cli('erase', 'metadata', 'house=No 7, the old mill')).toBe('Erased 249 runs.\n');
    const before = notices('shared').length;
    await succeed(app, 'PATCH', '/agents/shared/settings', { realert_minutes: 0.01 });
    const reminders = (await untilNotices('shared', before + 1)).slice(before);
    await succeed(app, 'PATCH', '/agents/shared/settings', { realert_minutes: null });
    expect(reminders[0]).toMatchObject({ cause: 'reminder' });
    const shown = JSON.stringify([reminders, await app.get('/agents/shared/drift')]);
    expect(placesWith({ ...(await readable()), shown }, 'doe-family')).toEqual([]);
  });

  if (mode === 'cluster')
    it('does not send an erased label from a verdict that waited on its topic', async () => {
      const { daemon } = app.daemons.find(({ service }) => service === 'alerter');
      await daemon.stop();
      await sendDrift('waiting', { account: 'roe-family' });
      await cli('erase', 'metadata', 'account=roe-family');
      await daemon.start();
      expect(JSON.stringify(await untilNotices('waiting', 1))).not.toContain('roe-family');
      expect((await topicMessages(app)).map(({ value }) => value).join()).toContain('account roe-family');
    });

  it('lists, exports and erases a user and a conversation, however their ids came', async () => {
    const run = (run_id, fields) => ({ run_id, agent: 'chat', ...fields });
    const name = { customer_name: 'Jane Doe' };
    await app.send([
      run('field', { user_id: 8841, conversation_id: 'talk-1', metadata: name }),
      run('metadata', { metadata: { userId: '8841', session_id: 'talk-2', ...name } }),
      run('same-talk', { user_id: '88410', metadata: { threadId: 'talk-1' } }),
      run('other', { user_id: 'other', conversation_id: '8841' }),
    ]);
    const attributes = { ...agent('chat'), 'enduser.id': '8841', 'gen_ai.conversation.id': 'talk-3' };
    const spans = [span({ id: 1, attributes }), span({ id: 2, parent: 1, attributes: chat(1, 1) })];
    await fetch(`${app.url}/v1/traces`, {
      method: 'POST',
      headers: { authorization: `Bearer ${app.adminKey}`, 'content-type': 'application/json' },
      body: JSON.stringify(exportOf(spans)),
    });
    await untilJudged(app, 'chat', 5);
    expect(await runIds('chat', '--user', '8841')).toEqual(['metadata', 'field', spans[0].traceId]);
    expect(await cli('runs', 'chat', '--conversation', 'talk-1')).toMatch(
      /talk-1 +88410 +same-talk\n.*talk-1 +8841 +field\n$/,
    );
    expect((await cli('export', '--user', '8841')).trim().split('\n')).toHaveLength(3);

    // Without its body, a run can only be found by its row.
    await sql(app, `DELETE FROM trace_blocks WHERE 'field' = ANY(run_ids)`);
    expect(await cli('erase', 'user', '8841')).toBe('Erased 3 runs.\n');
    expect(await cli('erase', 'conversation', 'talk-1')).toBe('Erased 1 run.\n');
    expect(await runIds('chat')).toEqual(['other']);
    const all = { ...(await readable()), ...(await unsealed(app)) };
    expect(['Jane Doe', 'talk-2', 'talk-3', '"88410"'].flatMap((text) => placesWith(all, text))).toEqual([]);
    expect(placesWith(all, 'talk-1')).toEqual(['erasures.tombstone']);
    expect(JSON.stringify([await app.get('/audit'), await app.get('/erasures')])).not.toContain('"8841"');
    const resent = await app.api('POST', '/traces', run('again', { user_id: 8841, started_at: startMs }));
    expect(resent.body.rejected).toMatchObject([{ reason: expect.stringContaining('erased') }]);
  });

  it("spells out the escapes of a stored name in the command's error", async () => {
    await app.send([{ run_id: 'escape', agent: 'escapes', versions: { model: 'a\u001b[2Jb' } }]);
    await untilJudged(app, 'escapes', 1);
    const { stderr } = await app.cli(['compare', 'escapes', '--field', 'model', '--a', 'x', '--b', 'y']);
    expect(stderr).toContain(String.raw`a\u001b[2Jb`);
  });

  it('hashes the text that was stored in the clear, and adds its summaries to the newer ones', async () => {
    const text = 'my old question';
    const runs = (from, count, note) => supportRuns('upgraded', from, count, { startMs, metadata: { note } });
    await driftIn('upgraded', { note: 'placeholder' }, { segment_by: 'note' });
    await app.send(runs(500, 10, text));
    await untilJudged(app, 'upgraded', 510);
    const replaced = (column, type) => `${column} = replace(${column}::text, 'placeholder', '${text}')::${type}`;
    await sql(
      app,
      `SELECT FROM agents WHERE name = 'upgraded' FOR NO KEY UPDATE;
       UPDATE runs SET ${replaced('metadata', 'json')} WHERE run_id LIKE 'upgraded-%';
       UPDATE summaries SET value = '${text}' WHERE value = 'placeholder';
       UPDATE episodes SET ${replaced('episode', 'json')}; UPDATE verdicts SET ${replaced('verdict', 'json')};
       UPDATE incidents SET ${replaced('incident', 'json')}; UPDATE deliveries SET ${replaced('notice', 'json')};`,
    );
    expect(await runIds('upgraded', '--metadata', `note=${text}`)).toHaveLength(260);
    expect(placesWith(await tables(app), text)).toEqual(expect.arrayContaining(['runs', 'summaries', 'deliveries']));

    await sql(app, 'INSERT INTO text_upgrades VALUES (1)');
    await eventually(async () => expect(await sql(app, 'SELECT FROM text_upgrades')).toEqual([]));
    expect(placesWith(await tables(app), text)).toEqual([]);
    expect(await runIds('upgraded', '--metadata', `note=${text}`)).toHaveLength(260);
    const { versions } = await app.get('/agents/upgraded/versions');
    expect(versions.filter(({ field }) => field === 'metadata.note')).toMatchObject([{ value: HASH, runs: 260 }]);
  });

  it('keeps users apart when their ids are redacted, and text findable when none is stored', async () => {
    await cli('privacy', '--redact', 'emails', '--no-store-text');
    await app.send([
      { run_id: 'ada-1', agent: 'strict', user_id: 'ada@example.org', metadata: { note: 'what Ada wrote down' } },
      { run_id: 'ada-2', agent: 'strict', metadata: { user_id: 'ada@example.org' } },
      { run_id: 'bob-1', agent: 'strict', metadata: { user_id: 'bob@example.org' } },
    ]);
    await untilJudged(app, 'strict', 3);
    const all = { ...(await readable()), ...(await unsealed(app)) };
    expect([...placesWith(all, 'example.org'), ...placesWith(all, 'Ada wrote')]).toEqual([]);
    expect(await runIds('strict', '--user', 'ada@example.org')).toEqual(['ada-2', 'ada-1']);
    expect(await runIds('strict', '--metadata', 'note=what Ada wrote down')).toEqual(['ada-1']);
    expect(await cli('erase', 'user', 'ada@example.org')).toBe('Erased 2 runs.\n');
    expect((await app.get('/agents/strict/runs')).runs).toMatchObject([{ run_id: 'bob-1', user_id: HASH }]);
  });
});
