import { setTimeout as sleep } from 'node:timers/promises';
import {
  DAY_MS,
  MINUTE_MS,
  replayListSchema,
  replayResultListSchema,
  sessionDetailSchema,
  sessionListSchema,
  settingsViewSchema,
} from '@agentdrift/contracts';
import { eventually, freePort, queryOnce, Receiver } from '@agentdrift/testbed';
import { Redis } from 'ioredis';
import { deploy, describeWithServers, mode } from './support/deploy.js';
import { exportOf, span } from './support/otlp.js';
import { OTHER_ANSWER, recordedCalls, replayedAgent, startStandInProvider, usualAnswer } from './support/replay.js';
import { untilJudged } from './support/traces.js';

/** A day's spending starts again at midnight UTC. */
async function untilClearOfMidnight() {
  const leftMs = DAY_MS - (Date.now() % DAY_MS);
  if (leftMs < MINUTE_MS) await sleep(leftMs);
}

describeWithServers('replay', () => {
  let app, provider, closedPort;
  const receiver = new Receiver();
  beforeAll(async () => {
    await receiver.start();
    [provider, closedPort] = [await startStandInProvider(), await freePort()];
    app = await deploy({
      AGENTDRIFT_ALLOWED_HOSTS: `${provider.host},127.0.0.1:${closedPort},${new URL(receiver.url('/')).host}`,
      AGENTDRIFT_GROUP_GRACE_SECONDS: '1',
      OPENAI_API_KEY: 'the-servers-own',
      ANTHROPIC_API_KEY: 'the-servers-own',
      OPENAI_CUSTOM_HEADERS: 'x-proxy-key: the-servers-own',
    });
    await app.api('POST', '/integrations', { name: 'on-call', type: 'webhook', url: receiver.url('/notices') });
  });
  afterAll(() => {
    provider.close();
    receiver.stop();
  });

  const agent = (name, options) => replayedAgent(app, provider, name, options);
  const sql = (text, ...parameters) => queryOnce(app.databaseUrl, text, parameters);
  const idOf = 'SELECT id FROM agents WHERE name = $1';
  const makeDue = (name) => sql(`UPDATE replay_settings SET next_run_at = now() WHERE agent_id = (${idOf})`, name);
  const sessionsOf = async (name) => sessionListSchema.parse(await app.get(`/agents/${name}/sessions`)).sessions;
  const resultsOf = async ({ id }) => replayResultListSchema.parse(await app.get(`/replays/${id}/results`)).results;
  const control = (id, verb) => app.api('POST', `/replays/${id}/${verb}`);
  const expectSoon = (path, expected) => eventually(async () => expect(await app.get(path)).toMatchObject(expected));
  const expectNotices = (name, expected) =>
    eventually(() =>
      expect(receiver.bodies('/notices').filter((notice) => notice.agent === name)).toMatchObject(expected),
    );
  const measured = async (name) =>
    (await app.get(`/agents/${name}/dimensions`)).dimensions.find(({ signal }) => signal === 'quality_score');

  describe('sessions and settings', () => {
    it.concurrent('keeps whole calls once, and none while monitoring is off', async () => {
      await app.api('PATCH', '/agents/unwatched/settings', { monitor: false });
      await app.send(recordedCalls('unwatched', 0, 2));
      const overLimit = { model: 'm', messages: [{ role: 'user', content: 'x'.repeat(300_000) }] };
      await app.send([
        ...recordedCalls('kept', 0, 2),
        ...recordedCalls('kept', 0, 1),
        ...recordedCalls('kept', 2, 1, { request: undefined, input: 'Where is it?' }),
        ...recordedCalls('kept', 3, 1, { request: overLimit }),
        ...recordedCalls('kept', 4, 1, { status: 'error' }),
      ]);
      await eventually(async () =>
        expect((await sessionsOf('kept')).map(({ run_id }) => run_id)).toEqual(['kept-1', 'kept-0']),
      );
      const [{ id }] = await sessionsOf('kept');
      expect(
        sessionDetailSchema.parse(JSON.parse((await app.cli(['sessions', 'show', 'kept', id])).stdout)),
      ).toMatchObject({
        request: recordedCalls('kept', 1, 1)[0].spans[0].request,
        answer: { text: usualAnswer(1), tool_calls: [] },
        measures: { latency_ms: 20_000, input_tokens: 20, output_tokens: 15 },
      });
      expect((await app.cli(['sessions', 'delete', 'kept', ''])).code).toBe(1);
      expect((await app.cli(['sessions', 'delete', 'kept', id])).code).toBe(0);
      expect((await app.cli(['sessions', 'kept'])).stdout).toMatch(/^Session.*\n.*kept-0\n$/);
      expect(await sessionsOf('unwatched')).toEqual([]);
    });

    it.concurrent('captures and replays a call that came over OTLP', async () => {
      const traced = await agent('traced', { sessions: 0 });
      const message = (role, content) => JSON.stringify([{ role, parts: [{ type: 'text', content }] }]);
      const attributes = {
        'gen_ai.operation.name': 'chat',
        'gen_ai.request.model': 'gpt-4o-mini',
        'gen_ai.input.messages': message('user', 'Where is parcel 7?'),
        'gen_ai.output.messages': message('assistant', usualAnswer(7)),
      };
      await fetch(`${app.url}/v1/traces`, {
        method: 'POST',
        headers: { authorization: `Bearer ${app.adminKey}`, 'content-type': 'application/json' },
        body: JSON.stringify(exportOf([span({ id: 1, attributes })], { 'service.name': 'traced' })),
      });
      await eventually(async () => expect(await sessionsOf('traced')).toHaveLength(1));
      expect(await traced.replay()).toMatchObject({ status: 'completed', quality: 1 });
    });

    it.concurrent('keeps 200, then drops the oldest for one new call at a time', async () => {
      await agent('busy', { sessions: 200 });
      let sent = 200;
      const began = Date.now();
      const newer = await eventually(async () => {
        await app.send(recordedCalls('busy', (sent += 50), 50));
        const sessions = await sessionsOf('busy');
        expect(sessions).toHaveLength(200);
        expect(sessions.map(({ run_id }) => run_id)).not.toContain('busy-0');
        return sessions.filter(({ run_id }) => Number(run_id.slice(5)) >= 200);
      });
      expect(newer.length).toBeLessThanOrEqual(1 + Math.ceil((Date.now() - began) / 1000));
    });

    it.concurrent('merges settings, never shows a key, and asks for it again when the address changes', async () => {
      const guarded = await agent('guarded', { variants: { terse: { system_prompt: 'Secret instructions' } } });
      const yaml =
        'agents:\n  guarded:\n    replay:\n      max_sessions: 3\n      variants:\n        terse: {model: gpt-4o}\n';
      expect((await app.cli(['apply', '-'], yaml)).code).toBe(0);
      const { replay } = settingsViewSchema.parse(await app.get('/agents/guarded/settings'));
      expect(replay).toMatchObject({
        enabled: true,
        max_sessions: 3,
        cost_ceiling_usd: 5,
        target: { provider: 'openai', has_api_key: true },
        variants: { terse: { model: 'gpt-4o', system_prompt: 'Secret instructions' } },
      });
      expect(JSON.stringify((await guarded.save(replay)).body)).not.toContain('key-of');
      const elsewhere = provider.account('elsewhere');
      expect((await guarded.save({ target: { base_url: elsewhere.url } })).body.detail).toMatch(/give the key again/);
      expect((await guarded.save({ embeddings: { base_url: null } })).status).toBe(400);
      expect((await guarded.save({ schedule_seconds: 299 })).body.detail).toMatch(/^replay.schedule_seconds/);
      await guarded.save({ target: { base_url: elsewhere.url, api_key: null } });
      const done = await guarded.replay();
      expect(done).toMatchObject({ status: 'completed', total: 3 });
      expect(elsewhere.calls.map(({ number }) => number).sort((a, b) => a - b)).toEqual([0, 2, 4]);
      expect(JSON.stringify(elsewhere.calls)).not.toMatch(/authorization|the-servers-own/);

      const { key } = (await app.api('POST', '/keys', { name: 'replay viewer', role: 'viewer' })).body;
      const asViewer = (path) => app.api('GET', path, undefined, { authorization: `Bearer ${key}` });
      for (const path of ['/agents/guarded/settings', '/agents/guarded/sessions', `/replays/${done.id}/results`]) {
        const { status, body } = await asViewer(path);
        expect([status, JSON.stringify(body)]).toEqual([200, expect.not.stringMatching(/Secret|arcel/)]);
      }
      expect((await asViewer(`/agents/guarded/sessions/${(await sessionsOf('guarded'))[0].id}`)).status).toBe(403);
      await app.api('POST', '/projects', { name: 'neighbour' });
      const next = { 'x-agentdrift-project': 'neighbour' };
      expect((await app.api('GET', `/replays/${done.id}/results`, undefined, next)).status).toBe(404);
      await app.api('DELETE', '/agents/guarded/sessions');
      expect(await resultsOf(done)).toEqual([]);
    });

    it.concurrent('says why a replay cannot start', async () => {
      const empty = await agent('empty', { sessions: 0 });
      const refusal = async (body) => (await app.api('POST', '/agents/empty/replays', body)).body.detail;
      expect(await refusal({})).toMatch(/has no sessions/);
      expect(await refusal({ variant: 'constructor' })).toMatch(/no variant named "constructor"/);
      await empty.save({ target: null });
      expect(await refusal({})).toMatch(/Set replay.target/);
      await empty.save(null);
      expect(await refusal({})).toMatch(/Replay is off/);
    });
  });

  describe('measurements', () => {
    it.concurrent.each([
      ['before', true],
      ['after', false],
    ])("finds a provider's silent change, with a baseline pinned %s the first self-run", async (when, pinsFirst) => {
      const name = `silent-${when}`;
      const silent = await agent(name, { sessions: 20, schedule_seconds: 86_400 });
      await untilJudged(app, name, 20);
      const pin = () => app.api('POST', `/agents/${name}/baseline`);
      if (pinsFirst) await pin();
      const calm = await silent.replay();
      expect(calm).toMatchObject({
        status: 'completed',
        self_run: true,
        verdict: 'pass',
        passed: 20,
        quality: 1,
        distance: 0,
      });
      expect(calm.cost_usd).toBeCloseTo((20 * (20 * 0.15 + 15 * 0.6)) / 1e6, 9);
      if (!pinsFirst) await pin();
      expect(await measured(name)).toMatchObject({ status: 'stable', baseline_runs: 20, current: 1 });

      silent.respond = () => ({ text: OTHER_ANSWER });
      expect(await silent.replay()).toMatchObject({ status: 'completed', verdict: 'fail', quality: 0 });
      await eventually(async () => {
        const { status, findings } = await app.get(`/agents/${name}/drift`);
        expect([status, ...findings.map(({ signal }) => signal).sort()]).toEqual([
          'drift',
          'quality_score',
          'semantic_distance',
        ]);
      });
      await expectNotices(name, [{ type: 'drift.detected' }]);
      const { signals } = await app.get(`/agents/${name}/series`);
      expect(signals.find(({ signal }) => signal === 'quality_score').dimension).toMatchObject({
        current: 0.5,
        current_runs: 40,
      });
      await untilJudged(app, name, 20);
      expect(await sessionsOf(name)).toHaveLength(20);

      await sql(
        `UPDATE self_run_measurements SET measured_at = measured_at - interval '5 hours'
         WHERE environment_id IN (SELECT id FROM environments WHERE agent_id = (${idOf}))`,
        name,
      );
      expect(await measured(name)).toMatchObject({ status: 'drift', current: 0 });
    });

    it.concurrent('keeps the sessions from before a silent change until its episode ends', async () => {
      const held = await agent('held', { sessions: 200, max_sessions: 20 });
      await untilJudged(app, 'held', 200);
      await held.replay();
      await app.api('POST', '/agents/held/baseline');
      held.respond = () => ({ text: OTHER_ANSWER });
      await held.replay();
      await expectNotices('held', [{ type: 'drift.detected' }]);
      let sent = 200;
      const oldestAfterAnotherCall = async () => {
        await app.send(recordedCalls('held', sent++, 1));
        await untilJudged(app, 'held', sent);
        return (await sessionsOf('held')).at(-1).run_id;
      };
      await sql(`UPDATE replay_sessions SET created_at = now() - interval '1 day' WHERE agent_id = (${idOf})`, 'held');
      for (const until = Date.now() + 2000; Date.now() < until;) expect(await oldestAfterAnotherCall()).toBe('held-0');
      await app.api('DELETE', '/agents/held/baseline');
      await eventually(async () => expect(await oldestAfterAnotherCall()).not.toBe('held-0'));
    });

    it.concurrent('runs an experiment from the command line, and leaves the charts alone', async () => {
      const tried = await agent('tried', { sessions: 20, variants: { chef: { system_prompt: 'You are a chef.' } } });
      tried.respond = ({ body, number }) =>
        body.messages[0].content === 'You are a chef.' && number > 2 ? { text: OTHER_ANSWER } : {};
      expect(await app.cli(['replay', 'tried'])).toMatchObject({ code: 0, stdout: expect.stringMatching(/^PASS/) });
      const { code, stdout, stderr } = await app.cli(['replay', 'tried', '--variant', 'chef']);
      expect(code).toBe(2);
      expect(stderr).toMatch(/of 20 sessions/);
      expect(stdout).toMatch(/Quality score went from 1 to 0.15/);
      expect(stdout).toMatch(/\nParcel \d+ left the depot.* {2}Bananas/);
      const [experiment] = replayListSchema.parse(await tried.history()).replays;
      expect(experiment).toMatchObject({ self_run: false, variant: 'chef', passed: 3 });
      expect(experiment.dimensions.at(-1)).toMatchObject({ status: 'drift', against: 'self_run' });
      expect((await resultsOf(experiment)).slice(-3).map(({ run_id }) => run_id)).toEqual([
        'tried-0',
        'tried-1',
        'tried-2',
      ]);
      expect(await measured('tried')).toMatchObject({ current: 1, current_runs: 20 });
      expect((await app.cli(['replays', 'tried'])).stdout).toMatch(/fail.*variant chef\n.*pass.*self-run/);
    });

    it.concurrent('fails a replay that would pass when its quality is below --min-quality', async () => {
      const strict = await agent('strict', { sessions: 10 });
      strict.respond = ({ number }) => (number === 0 ? { text: OTHER_ANSWER } : {});
      const id = (await app.cli(['replay', 'strict', '--no-wait'])).stdout.trim();
      const codeAt = async (least) => (await app.cli(['replays', 'show', id, '--min-quality', least])).code;
      expect([await codeAt('0.9'), await codeAt('0.95')]).toEqual([0, 2]);
    });

    it.concurrent('leaves quality unknown with no embeddings model, and still compares tool calls', async () => {
      const output = { tool_calls: [{ name: 'track', arguments: { id: 1, fast: true } }] };
      const blind = await agent('blind', { sessions: 4, embeddings: null, span: { output } });
      const asked = [
        ['track', '{"fast":true,"id":1}'],
        ['track', '{"id":2}'],
        ['refund', '{}'],
      ];
      blind.respond = ({ number }) =>
        asked[number]
          ? {
              text: null,
              toolCalls: [{ type: 'function', function: { name: asked[number][0], arguments: asked[number][1] } }],
            }
          : { text: "I'm sorry, but I can't help with that." };
      const { code, stdout } = await app.cli(['replay', 'blind', '--json']);
      const replay = JSON.parse(stdout);
      expect(replay).toMatchObject({
        status: 'completed',
        quality: null,
        distance: null,
        passed: null,
        tool_agreement: 0.5,
        argument_agreement: 0.25,
      });
      expect(replay.paired).toContainEqual(
        expect.objectContaining({ signal: 'refusal_rate', recorded: 0, replayed: 0.25 }),
      );
      expect(replay.results.map(({ run_id }) => run_id)).toEqual(['blind-3', 'blind-2', 'blind-1', 'blind-0']);
      expect(code).toBe(3);
    });

    it.concurrent("sends one agent's sessions to Anthropic, to a plain endpoint, and to a server with no Responses API", async () => {
      const request = { model: 'gpt-4o-mini', instructions: 'Be brief.', input: 'Where is parcel 0?', temperature: 0 };
      const source = await agent('source', { sessions: 1, span: { request } });
      const claude = await agent('claude', {
        sessions: 0,
        target: { provider: 'anthropic', model: 'claude-haiku-4-5' },
      });
      const own = await agent('own', { sessions: 0, target: { provider: 'http' } });
      const older = await agent('older', { sessions: 0 });
      older.respond = ({ path }) => (path === '/v1/responses' ? { status: 404 } : {});
      await untilClearOfMidnight();
      for (const target of ['source', 'claude', 'own', 'older'])
        expect(await source.replay({ target })).toMatchObject({
          status: 'completed',
          source: 'source',
          target,
          quality: 1,
        });
      expect(source.calls).toMatchObject([{ path: '/v1/responses', body: { ...request, store: false } }]);
      expect(claude.calls[0].headers['x-api-key']).toBe('key-of-claude');
      expect(claude.calls[0].body).toEqual({
        model: 'claude-haiku-4-5',
        system: 'Be brief.',
        messages: [{ role: 'user', content: [{ type: 'text', text: 'Where is parcel 0?' }] }],
        max_tokens: 4096,
      });
      expect(own.calls).toMatchObject([
        { headers: { authorization: 'Bearer key-of-own' }, body: { input: 'Where is parcel 0?' } },
      ]);
      expect(older.calls.map(({ path }) => path)).toEqual(['/v1/responses', '/v1/chat/completions']);
      expect((await claude.history()).spent_today_usd).toBeCloseTo((20 * 1 + 15 * 5) / 1e6, 9);
    });
  });

  describe('limits', () => {
    /** Each call could cost a dollar, and costs what its answer's length says. */
    const target = { price: { input: 0, output: 10_000 } };

    it.concurrent('stops at the ceiling, and then at the daily limit, with calls in flight', async () => {
      const costly = await agent('costly', {
        sessions: 20,
        concurrency: 8,
        embeddings: null,
        target,
        cost_ceiling_usd: 3.5,
        daily_limit_usd: 5,
      });
      costly.respond = () => sleep(200, { outputTokens: 100 });
      await untilClearOfMidnight();
      const first = await costly.replay();
      expect(first).toMatchObject({ status: 'stopped', done: 3, errors: 0, cost_usd: 3, verdict: null });
      expect(first.failure_reason).toMatch(/cost_ceiling_usd/);
      expect(await costly.replay()).toMatchObject({
        status: 'stopped',
        done: 2,
        failure_reason: expect.stringMatching(/daily_limit_usd/),
      });
      expect(costly.calls).toHaveLength(5);
      expect(await costly.history()).toMatchObject({ spent_today_usd: 5, schedule: { failures: 0 } });
      await sql(`UPDATE replay_spending SET day = day - 1 WHERE agent_id = (${idOf})`, 'costly');
      costly.respond = () => sleep(50, { outputTokens: 10 });
      expect(await costly.replay()).toMatchObject({ status: 'completed', done: 20, charged_usd: 2 });
    });

    it.concurrent('needs a price or a token limit for an unknown model', async () => {
      const unpriced = await agent('unpriced', { sessions: 20, target: { model: 'home-grown' } });
      expect(await unpriced.replay()).toMatchObject({
        status: 'failed',
        failure_reason: expect.stringMatching(/no known price/),
      });
      expect(unpriced.calls).toEqual([]);
      await unpriced.save({ token_limit: 600 });
      const replay = await unpriced.replay();
      expect(replay).toMatchObject({ status: 'stopped', cost_usd: null, charged_tokens: 35 * unpriced.calls.length });
      expect(replay.done).toBeGreaterThan(1);
      expect(await measured('unpriced')).toMatchObject({ current: null });
    });

    it.concurrent('waits as long as it is told to, and counts a timeout or a bad answer as one error', async () => {
      const flaky = await agent('flaky', { sessions: 8, concurrency: 1, timeout_seconds: 6 });
      const script = [
        { status: 429, headers: { 'retry-after': '1' } },
        { status: 529 },
        {},
        new Promise(() => {}),
        { status: 200 },
        { status: 400 },
      ];
      flaky.respond = () => script[flaky.calls.length - 1];
      const replay = await flaky.replay();
      expect(replay).toMatchObject({ status: 'completed', done: 8, errors: 3, passed: 5, verdict: 'inconclusive' });
      expect(flaky.calls[1].at - flaky.calls[0].at).toBeGreaterThanOrEqual(990);
      expect((await resultsOf(replay)).flatMap(({ error }) => error ?? [])).toEqual([
        'The target did not answer within 6 s',
        'The target gave no answer that could be read',
        'The target answered 400',
      ]);
      expect(replay.charged_usd).toBeGreaterThan(replay.cost_usd);
    });

    it.concurrent('fails with the reason when the target or the embeddings cannot be used', async () => {
      const broken = await agent('broken', { concurrency: 1 });
      const expectFailure = async (reason) =>
        expect(await broken.replay()).toMatchObject({
          status: 'failed',
          failure_reason: expect.stringMatching(reason),
        });
      broken.respond = () => ({ status: 429, body: { error: { type: 'insufficient_quota' } } });
      await expectFailure(/out of credit/);
      expect(broken.calls).toHaveLength(1);
      broken.respond = () => ({ status: 400 });
      await expectFailure(/6 of 6 sessions/);
      broken.respond = () => ({ text: OTHER_ANSWER });
      broken.embeddingsFailure = { status: 404 };
      await expectFailure(/embeddings endpoint answered 404/);
      await broken.save({ target: { base_url: `http://127.0.0.1:${closedPort}`, api_key: null } });
      await expectFailure(/cannot be reached \(ECONNREFUSED\)/);
      const unlisted = await startStandInProvider();
      const refused = await broken.save({ target: { base_url: unlisted.account('unlisted').url } });
      unlisted.close();
      expect(refused.body.detail).toMatch(/^replay.target.base_url: .*AGENTDRIFT_ALLOWED_HOSTS/);
    });
  });

  describe('control', () => {
    it.concurrent('pauses, resumes and cancels, and repeats no call', async () => {
      const steered = await agent('steered', { sessions: 10, concurrency: 2 });
      const release = steered.holdAfter(3);
      const [id, queued] = [await steered.start(), await steered.start()];
      await eventually(() => expect(steered.calls).toHaveLength(5));
      await expectSoon(`/replays/${id}`, { status: 'running', done: 3 });
      expect(await app.get(`/replays/${queued}`)).toMatchObject({ status: 'pending', started_at: null });
      expect((await control(queued, 'cancel')).body).toMatchObject({ status: 'cancelled', done: 0 });
      expect((await app.cli(['replays', 'pause', id])).stdout).toMatch(/^paused: 3 of 10/);
      release();
      await expectSoon(`/replays/${id}`, { status: 'paused', done: 5 });
      await sleep(1000);
      expect(steered.calls).toHaveLength(5);
      await control(id, 'resume');
      expect(await steered.ended(id)).toMatchObject({ status: 'completed', done: 10 });
      expect(steered.calls).toHaveLength(10);
      expect((await control(id, 'pause')).status).toBe(409);

      steered.holdAfter(12);
      const abandoned = await steered.start();
      await expectSoon(`/replays/${abandoned}`, { status: 'running', done: 2 });
      await control(abandoned, 'cancel');
      expect((await app.cli(['replays', 'show', abandoned])).code).toBe(3);
      expect(await measured('steered')).toMatchObject({ current_runs: 10 });
    });

    it.concurrent('suspends a schedule after three failures, until a self-run completes', async () => {
      const idle = await agent('idle', { sessions: 0, schedule_seconds: 300 });
      const timed = await agent('timed', { sessions: 2, schedule_seconds: 300 });
      timed.respond = () => ({ status: 401, body: { error: { message: 'Wrong key: key-of-timed' } } });
      await makeDue('idle');
      for (const failures of [1, 2, 3]) {
        await makeDue('timed');
        await expectSoon('/agents/timed/replays', { schedule: { failures } });
        await timed.save({ cost_ceiling_usd: 0 });
        expect((await timed.replay()).status).toBe('stopped');
        await timed.save({ cost_ceiling_usd: null });
      }
      const { replays, schedule } = await timed.history();
      expect(schedule).toEqual({ failures: 3, next_run_at: null, suspended_at: expect.any(String) });
      expect(replays[1]).toMatchObject({
        trigger: 'schedule',
        status: 'failed',
        failure_reason: expect.stringMatching(/401/),
      });
      expect((await resultsOf(replays[1]))[0].text.error_detail).toContain('Wrong key: [api_key]');
      await expectNotices('timed', [{ type: 'replay.suspended', summary: expect.stringMatching(/401/) }]);
      await makeDue('timed');
      await makeDue('idle');
      await eventually(async () =>
        expect(Date.parse((await idle.history()).schedule.next_run_at)).toBeGreaterThan(Date.now()),
      );
      expect((await idle.history()).replays).toEqual([]);
      expect((await timed.history()).replays).toHaveLength(6);

      timed.respond = () => ({});
      expect((await timed.replay()).status).toBe('completed');
      expect((await timed.history()).schedule).toEqual({
        failures: 0,
        next_run_at: expect.any(String),
        suspended_at: null,
      });
    });

    it.concurrent('keeps 50 replays, the latest completed self-run among them', async () => {
      const prolific = await agent('prolific', { sessions: 1 });
      const selfRun = await prolific.replay();
      prolific.holdAfter(0);
      for (let count = 0; count < 52; count++) await control(await prolific.start(), 'cancel');
      const kept = await sql(`SELECT id FROM replays WHERE source_id = (${idOf})`, 'prolific');
      expect(kept).toHaveLength(50);
      expect(kept).toContainEqual({ id: selfRun.id });
    });
  });

  describe('a lost worker', () => {
    /** Removes every key of this deployment, as the loss of its Redis would. */
    async function wipeJobs() {
      if (mode !== 'cluster') return;
      const redis = new Redis(app.variables.REDIS_URL);
      await redis.del(await redis.keys(`${app.variables.AGENTDRIFT_TOPIC_PREFIX}agentdrift:*`));
      redis.disconnect();
    }

    it.each(['SIGKILL', 'SIGTERM'])(
      'after %s, repeats only the calls in flight and counts each once',
      async (signal) => {
        const survivor = await agent(signal, { sessions: 12, concurrency: 2, timeout_seconds: 300 });
        const release = survivor.holdAfter(5);
        const id = await survivor.start();
        await expectSoon(`/replays/${id}`, { done: 5 });
        await eventually(() => expect(survivor.calls).toHaveLength(7));
        const inFlight = survivor.calls.slice(5).map(({ number }) => number);
        await app.daemons.find(({ service }) => service === 'replay' || service === 'all').daemon.stop(signal);
        release();
        await app.start();
        await wipeJobs();
        const replay = await survivor.ended(id);
        expect(replay).toMatchObject({ status: 'completed', done: 12, passed: 12 });
        const numbers = survivor.calls.map(({ number }) => number);
        expect(new Set(numbers.filter((number, at) => numbers.indexOf(number) < at))).toEqual(new Set(inFlight));
        expect(numbers).toHaveLength(14);
        expect(replay.charged_usd).toBeGreaterThan(replay.cost_usd);
        expect(await measured(signal)).toMatchObject({ current_runs: 12 });
      },
    );

    it('has left no text and no key in the database or the logs', async () => {
      const tables = ['replay_settings', 'replay_sessions', 'replay_results'];
      const rows = await sql(
        [
          ...tables.map((table) => `SELECT t::text || encode(body, 'escape') FROM ${table} t`),
          'SELECT t::text FROM replays t',
        ].join(' UNION ALL '),
      );
      expect(rows.length).toBeGreaterThan(24);
      expect(JSON.stringify(rows) + app.logs).not.toMatch(/key-of-|[Pp]arcel|Bananas|Secret instructions/);
    });
  });
});
