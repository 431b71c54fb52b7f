import { request } from 'node:http';
import { PERMISSIONS, ROLES, runSchema } from '@agentdrift/contracts';
import { eventually, queryOnce } from '@agentdrift/testbed';
import { deploy, describeWithServers, mode } from './support/deploy.js';
import { agentTrace, exportOf } from './support/otlp.js';
import { call, declaredRoutes, existingTargets } from './support/routes.js';
import { supportRuns, untilJudged } from './support/traces.js';

describeWithServers('projects and keys', () => {
  let app;
  const as = (key) => ({ authorization: key && `Bearer ${key}` });
  const newKey = async (project, role) =>
    (await app.api('POST', '/keys', { name: role, role }, { 'x-agentdrift-project': project })).body;
  beforeAll(async () => {
    app = await deploy();
    for (const name of ['red', 'blue']) await app.api('POST', '/projects', { name });
  });

  it('answers nothing but health without a credential', async () => {
    expect((await app.api('GET', '/health', undefined, as(undefined))).body).toEqual({ status: 'ok' });
    expect((await app.api('GET', '/agents', undefined, as(undefined))).status).toBe(401);
    expect((await app.api('POST', '/traces', { traces: [] }, as('wrong'))).status).toBe(401);
  });

  it('takes traces without a key only in local mode, and never from a web page', async () => {
    const statusWith = (headers) =>
      new Promise((resolve) => {
        request(`${app.url}/api/v1/traces`, { method: 'POST', headers }, (response) =>
          resolve(response.resume().statusCode),
        ).end('[]');
      });
    expect(await statusWith({})).toBe(mode === 'local' ? 202 : 401);
    expect(await statusWith({ origin: 'https://example.com' })).toBe(401);
    expect(await statusWith({ host: 'example.com' })).toBe(401);
    expect(await statusWith({ 'x-agentdrift-project': 'red' })).toBe(401);
  });

  it('keeps projects apart, even with the same agent and run id', async () => {
    const [red, blue] = [(await newKey('red', 'operator')).key, (await newKey('blue', 'operator')).key];
    const [run] = supportRuns('shared', 0, 1);
    await app.api('POST', '/traces', { traces: [{ ...run, input: 'red' }, ...supportRuns('red-only', 0, 1)] }, as(red));
    await app.api('POST', '/traces', { traces: [{ ...run, input: 'blue' }] }, as(blue));
    const read = (path, key) => app.api('GET', path, undefined, as(key));
    await eventually(async () => {
      expect((await read('/runs/shared-0', red)).body.input).toBe('red');
      expect((await read('/runs/shared-0', blue)).body.input).toBe('blue');
      expect((await read('/runs/red-only-0', red)).status).toBe(200);
    });
    expect((await read('/runs/red-only-0', blue)).status).toBe(404);
    expect((await read('/agents/red-only/drift', blue)).status).toBe(404);
    expect((await app.get('/agents')).agents).toEqual([]);
    expect((await app.api('GET', '/agents', undefined, { ...as(blue), 'x-agentdrift-project': 'red' })).status).toBe(
      403,
    );
  });

  it('limits a key to its role, and stops taking it once revoked', async () => {
    const { key, id } = await newKey('red', 'ingest');
    const send = async () => (await app.api('POST', '/traces', { traces: [] }, as(key))).status;
    expect(await send()).toBe(202);
    expect((await app.api('GET', '/agents', undefined, as(key))).status).toBe(403);
    expect((await app.api('DELETE', `/keys/${id}`, undefined, { 'x-agentdrift-project': 'red' })).status).toBe(204);
    expect(await send()).toBe(401);
  });

  it('keeps text and keys out of the database and the logs', async () => {
    const marker = 'a-very-private-sentence';
    const { key } = await newKey('red', 'operator');
    const span = {
      type: 'llm',
      input: marker,
      output: marker,
      error: marker,
      metadata: { marker },
      request: { marker },
    };
    await app.api(
      'POST',
      '/traces',
      { traces: [{ run_id: 'private', agent: 'shared', input: marker, spans: [span] }] },
      as(key),
    );
    await eventually(async () =>
      expect((await app.api('GET', '/runs/private', undefined, as(key))).body.input).toBe(marker),
    );
    const tables = await queryOnce(app.databaseUrl, "SELECT tablename FROM pg_tables WHERE schemaname = 'public'");
    let dump = app.logs;
    for (const { tablename } of tables)
      dump += JSON.stringify(await queryOnce(app.databaseUrl, `SELECT t::text FROM ${tablename} t`));
    expect(dump).toContain('private');
    for (const secret of [marker, key, app.adminKey]) {
      expect(dump).not.toContain(secret);
      expect(dump).not.toContain(Buffer.from(secret).toString('hex'));
    }
  });

  it('stops taking a key once it has expired, and on every replica once it is revoked', async () => {
    const create = (expires_at) => app.api('POST', '/keys', { name: 'brief', role: 'viewer', expires_at });
    expect((await create('2020-01-01')).status).toBe(400);
    const [brief, revoked] = [(await create(new Date(Date.now() + 3_600_000))).body, (await create(null)).body];
    const statusOf = async ({ key }) => (await app.api('GET', '/me', undefined, as(key))).status;
    expect([await statusOf(brief), await statusOf(revoked)]).toEqual([200, 200]);
    await queryOnce(app.databaseUrl, `UPDATE api_keys SET expires_at = expires_at - interval '1 hour' WHERE id = $1`, [
      brief.id,
    ]);
    // As another replica would do it, with no word to this one.
    await queryOnce(app.databaseUrl, 'UPDATE api_keys SET revoked_at = now() WHERE id = $1', [revoked.id]);
    await eventually(async () => expect([await statusOf(brief), await statusOf(revoked)]).toEqual([401, 401]), 8000);
  });

  describe('every route in the OpenAPI document', () => {
    const TEXT = 'words-of-a-customer';
    const keys = {};
    let routes, targets;
    beforeAll(async () => {
      routes = await declaredRoutes(app);
      for (const role of ROLES) keys[role] = (await newKey('default', role)).key;
      const [run] = supportRuns('walked', 0, 1);
      const text = { input: TEXT, output: TEXT, error: TEXT };
      const spans = run.spans.map((span) => ({ ...span, ...text, request: { TEXT }, metadata: { TEXT } }));
      await app.send([{ ...run, ...text, spans }]);
      await untilJudged(app, 'walked', 1);
      await app.api('PATCH', '/agents/walked/settings', { config: { prompt: TEXT } });
      await app.api('POST', '/members', { kind: 'person', name: 'walked@example.com', role: 'viewer' });
      targets = await existingTargets(app, routes, { name: 'walked', run_id: 'walked-0' });
    });
    const guarded = () => routes.filter(({ permission }) => permission !== 'public');

    it('declares a permission, and is public only if it is for health or for signing in', () => {
      const known = [...Object.keys(PERMISSIONS), 'authenticated', 'public'];
      expect(routes.filter(({ permission }) => !known.includes(permission))).toEqual([]);
      const open = routes.filter(({ permission }) => permission === 'public').map(({ path }) => path);
      const meant = /^(\/api\/v1)?\/(health(\/live)?|auth\/(methods|link|sign-out|oidc(\/callback)?))$/;
      expect(open.filter((path) => !meant.test(path))).toEqual([]);
      expect(guarded().length).toBeGreaterThan(30);
    });

    it('refuses a caller with no credential, or with a wrong one', async () => {
      for (const route of guarded()) {
        const keyless = mode === 'local' && route.permission === 'traces:send';
        expect([route.name, (await call(app, route, {})).status === 401]).toEqual([route.name, !keyless]);
        expect([route.name, (await call(app, route, { key: 'adk_wrong' })).status]).toEqual([route.name, 401]);
      }
    });

    it.each(ROLES)('lets %s through only where the table of permissions does', async (role) => {
      for (const route of guarded()) {
        const allowed = route.permission === 'authenticated' || PERMISSIONS[route.permission].includes(role);
        const { status } = await call(app, route, { key: keys[role] });
        const outcome = status === 401 || status === 403 || status >= 500 ? status : 'through';
        expect([route.name, outcome]).toEqual([route.name, allowed ? 'through' : 403]);
      }
    });

    it("finds nothing of a project with another project's key", async () => {
      const { key } = await newKey('blue', 'admin');
      for (const route of guarded().filter(({ permission }) => permission !== 'authenticated')) {
        const target = targets.get(route);
        if (route.keyInBody) continue;
        const named = await call(app, route, { key, target, project: 'default' });
        expect([route.name, named.status]).toEqual([route.name, 403]);
        if (route.method !== 'GET' && route.method !== 'DELETE') continue;
        const { status, text } = await call(app, route, { key, target });
        const found = route.path.includes('{') ? status < 400 : text.includes('walked');
        expect([route.name, found]).toEqual([route.name, false]);
      }
    });

    it('shows a viewer no text', async () => {
      const showingText = async (key) => {
        const names = [];
        for (const route of guarded().filter(({ method }) => method === 'GET'))
          if ((await call(app, route, { key, target: targets.get(route) })).text.includes(TEXT)) names.push(route.name);
        return names;
      };
      expect(await showingText(keys.viewer)).toEqual([]);

      const shown = await showingText(keys.operator);
      expect(shown).toEqual(expect.arrayContaining(['GET /runs/{run_id}', 'GET /agents/{name}/settings']));
      const { entries } = await app.get('/audit?kind=text_read&actor=key OPERATOR');
      expect(entries.map(({ action }) => action)).toEqual(expect.arrayContaining(shown));
      expect((await app.get('/audit?actor=key viewer')).entries).toEqual([]);
    });

    it('shows a viewer the spans, timings and tokens of a run', async () => {
      const run = runSchema.parse((await app.api('GET', '/runs/walked-0', undefined, as(keys.viewer))).body);
      const { spans, fingerprint } = await app.get('/runs/walked-0');
      expect(run).toMatchObject({ text_hidden: true, fingerprint });
      const shape = ({ name, started_at, ended_at, input_tokens }) => [name, started_at, ended_at, input_tokens];
      expect(run.spans.map(shape)).toEqual(spans.map(shape));
    });
  });

  describe('the audit log', () => {
    const inGreen = (...args) => app.cli([...args, '--project', 'green']);
    let key;
    beforeAll(async () => {
      await app.cli(['projects', 'create', 'green']);
      key = (await inGreen('keys', 'create', '=1+1, "é"', '--role', 'admin', '--expires', '30d')).stdout.trim();
    });
    const read = async (path) => (await app.api('GET', path, undefined, as(key))).body;

    it('says who changed what, with no text or secret, and leaves out what was refused', async () => {
      const save = (patch) => app.api('PATCH', '/agents/helper/settings', patch, as(key));
      await save({ sample_rate: 0.5, config: { 'private prompt': 7 } });
      expect((await save({ sample_rate: 2 })).status).toBe(400);
      await inGreen('members', 'add', 'Ada@Example.com', '--role', 'viewer');
      await inGreen('members', 'remove', 'ada@example.com');
      const { entries } = await read('/audit?kind=change');
      const ada = { kind: 'person', name: 'ada@example.com', role: 'viewer' };
      expect(entries).toMatchObject([
        { actor: 'admin key', action: 'DELETE /members/{id}', details: ada, confirmed: true },
        { action: 'POST /members', target: entries[0].target, details: { role: 'viewer' } },
        { actor: expect.stringContaining(key.slice(0, 10)), project: 'green', target: { name: 'helper' } },
        { action: 'POST /keys', details: { role: 'admin' } },
      ]);
      expect(entries[2].details).toEqual({ sample_rate: 0.5, config: '[withheld]' });
      expect(JSON.stringify(entries)).not.toContain(key);
    });

    it('records no read of text for settings that hold none', async () => {
      await app.api('PATCH', '/agents/plain/settings', { sample_rate: 0.5 }, as(key));
      await read('/agents/plain/settings');
      expect((await read('/audit?kind=text_read')).entries).toMatchObject([{ target: { name: 'helper' } }]);
    });

    it('changes nothing and shows no text while it cannot be written', async () => {
      await queryOnce(app.databaseUrl, 'ALTER TABLE audit_entries RENAME TO away');
      const saved = await app.api('PATCH', '/agents/helper/settings', { sample_rate: 0.1 }, as(key));
      const shown = await app.api('GET', '/agents/helper/settings', undefined, as(key));
      await queryOnce(app.databaseUrl, 'ALTER TABLE away RENAME TO audit_entries');
      expect([saved.status, shown.status]).toEqual([500, 500]);
      expect(JSON.stringify(shown.body)).not.toContain('private prompt');
      expect((await read('/agents/helper/settings')).sample_rate).toBe(0.5);
    });

    it("keeps the installation's entries for its administrators", async () => {
      expect((await read('/audit?scope=installation')).status).toBe(403);
      const { stdout } = await app.cli(['audit', '--installation', '--kind', 'change']);
      expect(stdout).toContain('Create a project: name=green');
    });

    it('is listed in pages, and exported whole as CSV in which no cell is a formula', async () => {
      await queryOnce(
        app.databaseUrl,
        `INSERT INTO audit_entries (project_id, project, actor, kind, action, summary, target, details, confirmed)
         SELECT id, name, '=cmd|' || n, 'sign_in', '-', '-', '{}', '{}', true FROM projects, generate_series(1, 1500) n
         WHERE name = 'green'`,
      );
      const first = await read('/audit?kind=sign_in&limit=1000');
      const second = await read(`/audit?kind=sign_in&limit=1000&cursor=${first.next_cursor}`);
      expect([second.entries.length, second.next_cursor]).toEqual([500, null]);
      const { stdout } = await inGreen('audit', '--csv');
      expect(stdout.match(/,"'=cmd\|\d+",/g)).toHaveLength(1500);
      expect(stdout).toContain(',"key =1+1, ""é"" (adk_');
    });

    it('has a key revoked by name from the command line', async () => {
      expect((await inGreen('keys', 'revoke', '=1+1, "é"')).code).toBe(0);
      expect((await inGreen('keys')).stdout).toContain('revoked');
      expect((await read('/audit')).status).toBe(401);
    });
  });

  it("answers 429 on every way in past a project's rate limit, and only to that project", async () => {
    await app.cli(['projects', 'create', 'limited']);
    const [limited, other] = [(await newKey('limited', 'admin')).key, (await newKey('blue', 'ingest')).key];
    const send = (key, count) => app.api('POST', '/traces', { traces: supportRuns('flood', 0, count) }, as(key));
    const sendSpans = () =>
      fetch(`${app.url}/v1/traces`, {
        method: 'POST',
        headers: { ...as(limited), 'content-type': 'application/json' },
        body: JSON.stringify(exportOf(agentTrace('flood').spans)),
      });
    const score = () => app.api('POST', '/runs/flood-0/scores', { eval_score: 1 }, as(limited));

    expect((await app.cli(['projects', 'limit', 'limited', '2'])).code).toBe(0);
    expect((await send(limited, 200)).status).toBe(202);
    for (const { status, headers } of [await send(limited, 1), await sendSpans()]) {
      expect(status).toBe(429);
      expect(Number(headers.get('retry-after'))).toBeGreaterThan(60);
    }
    // In a cluster, scores go to another process, which learns of the debt from Redis.
    await eventually(async () => expect(Number((await score()).headers.get('retry-after'))).toBeGreaterThan(60));
    expect((await send(other, 200)).status).toBe(202);

    await app.cli(['projects', 'limit', 'limited', 'default']);
    await eventually(async () => expect((await sendSpans()).status).toBe(200), 5000);
  });
});
