import { setTimeout as sleep } from 'node:timers/promises';
import { meSchema } from '@agentdrift/contracts';
import { Daemon, eventually, freePort, queryOnce } from '@agentdrift/testbed';
import { deploy, describeWithServers, mode } from './support/deploy.js';

/** Keeps cookies, and follows no redirect unless asked. */
class Browser {
  cookies = new Map();

  async fetch(url, { headers, ...options } = {}) {
    const cookie = [...this.cookies].map((pair) => pair.join('=')).join('; ');
    const response = await fetch(url, { ...options, redirect: 'manual', headers: { cookie, ...headers } });
    for (const line of response.headers.getSetCookie()) this.cookies.set(...line.split(';')[0].split(/=(.*)/, 2));
    return response;
  }
}

describeWithServers('signing in', () => {
  let app, provider, issuer;
  beforeAll(async () => {
    const port = await freePort();
    issuer = `http://127.0.0.1:${port}`;
    app = await deploy({
      AGENTDRIFT_OIDC_ISSUER: issuer,
      AGENTDRIFT_OIDC_CLIENT_ID: 'agentdrift',
      AGENTDRIFT_OIDC_CLIENT_SECRET: 'client-secret',
      AGENTDRIFT_OIDC_ADMIN_GROUPS: 'Platform Team, sre',
      AGENTDRIFT_OIDC_RECHECK_SECONDS: '1',
    });
    const callback = `${(await app.get('/auth/methods')).oidc.url}/callback`;
    provider = new Daemon([process.execPath, 'e2e/support/oidc-provider.js', String(port), callback], port);
    await provider.start();
    await app.cli(['projects', 'create', 'red']);
    await app.cli(['members', 'add', 'support', '--group', '--role', 'viewer', '--project', 'red']);
    await app.cli(['members', 'add', 'ada@example.com', '--role', 'operator', '--project', 'red']);
  });
  afterAll(() => provider.stop('SIGKILL'));

  const api = (browser, method, path, body, headers = {}) =>
    browser.fetch(`${app.url}/api/v1${path}`, {
      method,
      body: JSON.stringify(body),
      headers: { 'content-type': 'application/json', 'x-agentdrift-project': 'red', ...headers },
    });
  const statusOf = async (...request) => (await api(...request)).status;
  const me = async (browser) => meSchema.parse(await (await api(browser, 'GET', '/me')).json());
  const rolesOf = async (browser) => (await me(browser)).projects.map(({ name, role }) => `${name}: ${role}`);

  describe('by a one-time link', () => {
    const newLink = async (...email) => new URL((await app.cli(['login-link', ...email])).stdout.trim());
    const use = (browser, link, headers) =>
      api(browser, 'POST', '/auth/link', { token: link.hash.replace('#token=', '') }, headers);
    async function signedIn(...email) {
      const browser = new Browser();
      await use(browser, await newLink(...email));
      return browser;
    }

    it('survives a preview, works once, and sets a cookie that no script or other site gets', async () => {
      const link = await newLink();
      await fetch(link);
      const browsers = [new Browser(), new Browser(), new Browser()];
      const answers = await Promise.all(browsers.map((browser) => use(browser, link)));
      expect(answers.filter(({ status }) => status === 401)).toHaveLength(2);
      const winner = answers.findIndex(({ ok }) => ok);
      expect(answers[winner].headers.get('set-cookie')).toMatch(/Max-Age=43200; Path=\/; HttpOnly; SameSite=Strict$/);
      expect(await rolesOf(browsers[winner])).toEqual(['default: installation-admin', 'red: installation-admin']);
      expect(await statusOf(browsers[winner], 'POST', '/auth/links', {})).toBe(403);
    });

    it('gives a person nothing until a project adds them, and nothing once it removes them', async () => {
      const browser = await signedIn('Grace@example.com');
      expect([await rolesOf(browser), await statusOf(browser, 'GET', '/agents')]).toEqual([[], 403]);
      await app.cli(['members', 'add', 'grace@example.com', '--role', 'viewer', '--project', 'red']);
      expect((await me(browser)).projects).toEqual([{ name: 'red', role: 'viewer', permissions: ['drift:read'] }]);
      expect(await statusOf(browser, 'GET', '/agents')).toBe(200);
      expect(await statusOf(browser, 'PATCH', '/agents/a/settings', {})).toBe(403);
      expect(await statusOf(browser, 'GET', '/agents', undefined, { 'x-agentdrift-project': 'default' })).toBe(403);
      await app.cli(['members', 'remove', 'grace@example.com', '--project', 'red']);
      expect(await statusOf(browser, 'GET', '/agents')).toBe(403);
    });

    it('refuses requests that come from another origin', async () => {
      const [browser, link] = [await signedIn('ada@example.com'), await newLink()];
      const save = (headers) => statusOf(browser, 'PATCH', '/agents/a/settings', {}, headers);
      for (const headers of [
        { origin: 'https://example.com' },
        { origin: 'null' },
        { 'sec-fetch-site': 'same-site' },
      ]) {
        expect(await save(headers)).toBe(403);
        expect(await statusOf(browser, 'POST', '/auth/sign-out', undefined, headers)).toBe(403);
        expect((await use(browser, link, headers)).status).toBe(403);
      }
      expect([await save({ origin: app.url }), await save({ 'sec-fetch-site': 'same-origin' })]).toEqual([200, 200]);
    });

    it('ends on signing out, also for a copy of the cookie, and both are in the audit log', async () => {
      const [browser, copy] = [await signedIn('leaver@example.com'), new Browser()];
      copy.cookies = new Map(browser.cookies);
      expect(await statusOf(copy, 'GET', '/me')).toBe(200);
      expect(await statusOf(browser, 'POST', '/auth/sign-out')).toBe(204);
      expect(await statusOf(copy, 'GET', '/me')).toBe(401);
      expect((await app.get('/audit?scope=installation&actor=leaver')).entries).toMatchObject([
        { kind: 'sign_in', summary: 'Sign out' },
        { kind: 'sign_in', summary: 'Sign in with a one-time link' },
      ]);
    });

    it('expires, as an unused link does, and neither secret is stored', async () => {
      const [browser, link] = [await signedIn(), await newLink()];
      const token = link.hash.replace('#token=', '');
      const stored = JSON.stringify(await queryOnce(app.databaseUrl, 'SELECT * FROM sign_ins')) + app.logs;
      for (const secret of [token, browser.cookies.get('agentdrift_sign_in')]) expect(stored).not.toContain(secret);
      expect(await statusOf(browser, 'GET', '/me', undefined, { cookie: `agentdrift_sign_in=${token}` })).toBe(401);
      await queryOnce(app.databaseUrl, 'UPDATE sign_ins SET expires_at = now()');
      expect((await use(new Browser(), link)).status).toBe(401);
      await eventually(async () => expect(await statusOf(browser, 'GET', '/me')).toBe(401), 5000);
    });
  });

  describe('through OpenID Connect', () => {
    const setAccount = (name, claims) =>
      fetch(`${issuer}/accounts/${name}`, { method: 'PUT', body: JSON.stringify(claims) });

    /** Fills in the provider's forms, and gives the address that it sends the browser back to. */
    async function visitProvider(browser, login, returnTo = '/') {
      let url = `${app.url}/api/v1/auth/oidc?${new URLSearchParams({ return_to: returnTo })}`;
      while (!url.includes('/oidc/callback?')) {
        let response = await browser.fetch(url);
        if (response.status === 200) {
          const prompt = /name="prompt" value="(\w+)"/.exec(await response.text())[1];
          response = await browser.fetch(url, { method: 'POST', body: new URLSearchParams({ prompt, login }) });
        }
        expect(response.status).toBe(303);
        url = new URL(response.headers.get('location'), url).href;
      }
      return url;
    }
    const landing = async (browser, url) => (await browser.fetch(url)).headers.get('location');
    async function signedIn(name, claims) {
      const browser = new Browser();
      await setAccount(name, claims);
      const returnTo = '/agents/a?tab=runs';
      expect(await landing(browser, await visitProvider(browser, name, returnTo))).toBe(returnTo);
      return browser;
    }

    it('maps groups and verified addresses to roles, of which the highest counts', async () => {
      const ada = { name: 'Ada', email: 'ADA@example.com', groups: ['support'] };
      const verified = await signedIn('ada', { ...ada, email_verified: true });
      expect(await me(verified)).toMatchObject({ name: 'Ada', email: 'ada@example.com', via: 'oidc' });
      expect(await rolesOf(verified)).toEqual(['red: operator']);
      expect(await rolesOf(await signedIn('unverified', ada))).toEqual(['red: viewer']);
      expect(await rolesOf(await signedIn('stranger', {}))).toEqual([]);
      expect((await me(await signedIn('root', { groups: ['Platform Team'] }))).installation_admin).toBe(true);
    });

    it("takes the provider's answer only once, and only in the browser that asked", async () => {
      const [browser, copy] = [new Browser(), new Browser()];
      const callback = await visitProvider(browser, 'ada', '//example.com');
      expect(await landing(copy, callback)).toBe('/sign-in?error=expired&return_to=%2F');
      copy.cookies = new Map(browser.cookies);
      expect(await landing(browser, callback)).toBe('/');
      expect(await landing(copy, callback)).toBe('/sign-in?error=refused&return_to=%2F');
      expect(await statusOf(copy, 'GET', '/me')).toBe(401);
    });

    it.each([false, true])(
      'follows changes at the provider (with no refresh token: %s)',
      async (withoutRefreshToken) => {
        const browser = await signedIn('mover', { groups: ['support'], withoutRefreshToken });
        expect(await statusOf(browser, 'GET', '/agents')).toBe(200);
        await setAccount('mover', { groups: ['sales'] });
        await eventually(async () => expect(await statusOf(browser, 'GET', '/agents')).toBe(403), 8000);
        await setAccount('mover', { disabled: true });
        await eventually(async () => expect(await statusOf(browser, 'GET', '/me')).toBe(401), 8000);
      },
    );

    it('uses a rotating refresh token once, however many requests and replicas recheck at once', async () => {
      const ports = [app.port, ...(mode === 'cluster' ? [(await app.addReplica('api-gateway')).port] : [])];
      const browser = await signedIn('busy', { groups: ['support'] });
      for (let round = 0; round < 2; round++) {
        await sleep(2100);
        const answers = [...ports, ...ports].map((port) => browser.fetch(`http://127.0.0.1:${port}/api/v1/me`));
        for (const { status } of await Promise.all(answers)) expect(status).toBe(200);
      }
    });

    it('answers 503 while the provider hangs, with keys unaffected, and then recovers', async () => {
      const browsers = [];
      for (let person = 0; person < 13; person++) browsers.push(await signedIn(`p${person}`, { groups: ['support'] }));
      process.kill(provider.pid, 'SIGSTOP');
      await sleep(2100);
      const waiting = browsers.map((browser) => statusOf(browser, 'GET', '/agents'));
      await sleep(500);
      expect(await Promise.race([...waiting, app.get('/members')])).toEqual({ members: [] });
      expect(new Set(await Promise.all(waiting))).toEqual(new Set([503]));
      process.kill(provider.pid, 'SIGCONT');
      // One person's refresh token was spent by the request that hung.
      await eventually(async () => {
        const statuses = await Promise.all(browsers.map((browser) => statusOf(browser, 'GET', '/agents')));
        expect(statuses.filter((status) => status === 200).length).toBeGreaterThanOrEqual(12);
      }, 30_000);
    });
  });
});
