import { once } from 'node:events';
import { readdirSync, statSync } from 'node:fs';
import { Agent, request } from 'node:http';
import { join } from 'node:path';
import { eventually, freePort, queryOnce, removeFolder, runCli, scratchFolder } from '@agentdrift/testbed';
import { deploy } from './support/deploy.js';
import { supportRuns, untilJudged } from './support/traces.js';

describe('agentdrift serve', () => {
  let app;
  beforeAll(async () => {
    app = await deploy();
    await app.send(supportRuns('kept', 0, 5));
  });

  it('generates secrets that only its user can read, which the command line finds', async () => {
    for (const name of ['admin.key', 'encryption.keys'])
      expect(statSync(join(app.dataFolder, name)).mode & 0o777).toBe(0o600);
    const result = await runCli(['status', '--json', '--endpoint', app.url, '--data-dir', app.dataFolder]);
    expect(JSON.parse(result.stdout).agents).toMatchObject([{ name: 'kept', runs: 5 }]);
  });

  it('prints a link that signs the administrator in', async () => {
    const token = await eventually(() => /Sign in +http:\/\/localhost:\d+\/sign-in#token=(\S+)/.exec(app.logs)[1]);
    const { body } = await app.api('POST', '/auth/link', { token }, { authorization: undefined });
    expect(body).toMatchObject({ via: 'link', installation_admin: true });
  });

  it('refuses a second start on the same folder, and leaves the first running', async () => {
    const second = await runCli(['serve', '--port', String(await freePort()), '--data-dir', app.dataFolder]);
    expect(second).toMatchObject({ code: 1, stderr: expect.stringContaining('Another Agent Drift is running') });
    await untilJudged(app, 'kept', 5);
  });

  it('passes the doctor before its first start, which leaves the folder empty', async () => {
    const folder = scratchFolder();
    const result = await runCli(['doctor', '--data-dir', folder]);
    expect(readdirSync(folder)).toEqual([]);
    removeFolder(folder);
    expect(result).toMatchObject({ code: 0, stdout: expect.stringContaining('"agentdrift serve" will start the') });
  });

  it('says so when its port is taken', async () => {
    const folder = scratchFolder();
    const result = await runCli(['serve', '--port', String(app.port), '--data-dir', folder]);
    removeFolder(folder);
    expect(result).toMatchObject({ code: 1, stderr: expect.stringContaining(`Port ${app.port} is taken`) });
  });

  it('answers 503 with Retry-After while it cannot store traces, and then recovers', async () => {
    const traces = supportRuns('kept', 5, 1);
    await queryOnce(app.databaseUrl, 'ALTER TABLE runs RENAME TO away');
    const refused = await app.api('POST', '/traces', { traces });
    await queryOnce(app.databaseUrl, 'ALTER TABLE away RENAME TO runs');
    expect([refused.status, refused.headers.get('retry-after')]).toEqual([503, '1']);
    await eventually(() => app.send(traces));
    await untilJudged(app, 'kept', 6);
  });

  it('answers a request that is under way at SIGTERM, and exits though the client keeps its connection', async () => {
    const [{ daemon }] = app.daemons;
    const headers = { expect: '100-continue' };
    const sending = request(`${app.url}/api/v1/traces`, {
      method: 'POST',
      headers,
      agent: new Agent({ keepAlive: true }),
    });
    await once(sending, 'continue');
    const halted = app.halt('SIGTERM');
    await eventually(() => expect(fetch(app.url)).rejects.toThrow('fetch failed'));
    const [response] = await once(sending.end(JSON.stringify({ traces: supportRuns('kept', 6, 1) })), 'response');
    response.resume();
    await halted;
    expect([response.statusCode, daemon.exitCode]).toEqual([202, 0]);
  });

  it('refuses to start with the wrong encryption key, and opens its data with the right one', async () => {
    const wrong = await runCli(['serve', '--data-dir', app.dataFolder], { AGENTDRIFT_ENCRYPTION_KEYS: 'x'.repeat(32) });
    expect(wrong).toMatchObject({ code: 1, stderr: expect.stringContaining('not in AGENTDRIFT_ENCRYPTION_KEYS') });
    expect((await runCli(['migrate', '--data-dir', app.dataFolder])).stdout).toBe('The database is up to date.\n');
    await app.start();
    expect((await app.get('/runs/kept-0')).spans[0].input).toBe('Where is my parcel?');
  });
});
