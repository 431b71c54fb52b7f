import { request } from 'node:http';
import { eventually, queryOnce } from '@agentdrift/testbed';
import { deploy, describeWithServers, mode } from './support/deploy.js';
import { supportRuns } from './support/traces.js';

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
});
