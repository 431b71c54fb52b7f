import { eventually } from '@agentdrift/testbed';
import { describeInBrowser, finders, newPage, seriousViolations, signIn, untilLoaded } from './support/browser.js';
import { deploy } from './support/deploy.js';
import { agentPath, supportRuns, untilJudged } from './support/traces.js';

const MINUTE = 60_000;
const DRIFTING = 'équipe/支援 100%25?#';
const GATED = 'gated';
const MARKUP = '<img src=x onerror="window.injected=1"><script>window.injected=1</script>';
const PROMPT = 'Where is my parcel?';

describeInBrowser('the dashboard', () => {
  let app;
  let page;
  let episode;
  const { region, button, link, dialog } = finders(() => page);

  /** 200 runs, then 60 in the last hour that search more and take longer, under a new prompt. */
  async function sendDrift(agent) {
    const timing = { startMs: Date.now() - 261 * MINUTE, everyMs: MINUTE };
    const changed = { ...timing, loops: 3, slowdown: 2, versions: { prompt_version: '2' } };
    const runs = [...supportRuns(agent, 0, 200, timing), ...supportRuns(agent, 200, 60, changed)];
    await app.send(runs.map((run) => ({ ...run, output: MARKUP, metadata: { tenant: MARKUP } })));
    await untilJudged(app, agent, runs.length);
  }

  beforeAll(async () => {
    app = await deploy();
    page = await signIn(app, await newPage(app));
  });

  test('shows how to send the first trace, and lists agents as they arrive, worst first', async () => {
    expect(await region('Send your first trace').innerText()).toContain(`${app.url}/api/v1/traces`);
    await app.send([...supportRuns('collecting', 0, 12), ...supportRuns('calm', 0, 120)]);
    await sendDrift(DRIFTING);
    episode = (await app.get(`${agentPath(DRIFTING)}/drift`)).episode;

    const rows = page.getByRole('list', { name: 'Agents' }).getByRole('link');
    await eventually(async () =>
      expect(await rows.allInnerTexts()).toEqual([
        expect.stringMatching(/^équipe\/支援[^]*Drift detected[^]*rose from/),
        expect.stringMatching(/^calm[^]*Stable/),
        expect.stringMatching(/^collecting[^]*Collecting baseline[^]*12 of 30 runs/),
      ]),
    );
    const sparkline = rows.first().getByRole('img', { name: '260 runs in the last 48 hours' });
    expect([1, 2, 3]).toContain(await sparkline.locator('.drifting').count());
    expect(await rows.nth(1).locator('.drifting').count()).toBe(0);

    await page.getByRole('searchbox').fill('CAL');
    await eventually(async () => expect(await rows.count()).toBe(1));
    expect(page.url()).toBe(`${app.url}/?search=CAL`);
  });

  test("goes from an alert's link through sign-in to the finding and a run", async () => {
    const visitor = await newPage(app);
    await visitor.goto(`${agentPath(DRIFTING)}?project=default&environment=production&episode=${episode.id}`);
    await visitor.getByText('agentdrift login-link').waitFor();
    expect(await seriousViolations(visitor)).toEqual([]);
    await signIn(app, visitor);

    expect(await visitor.getByRole('heading', { level: 1 }).innerText()).toBe(DRIFTING);
    expect(await visitor.getByRole('region', { name: 'Verdict' }).innerText()).toMatch(
      /^Since .* rose .*coinciding with prompt_version 1 → 2\./,
    );
    const finding = visitor.locator('details', { hasText: 'Tool calls rose' });
    await finding.locator('summary').click();
    expect(await finding.innerText()).toContain('p-value');
    await finding.getByRole('link', { name: /^See the runs/ }).click();
    await link(`${DRIFTING}-259`, visitor).click();

    const timeline = visitor.getByRole('region', { name: 'Timeline' });
    await timeline.waitFor();
    expect(await timeline.getByRole('button', { name: /search/ }).count()).toBeGreaterThanOrEqual(4);
    expect(await visitor.getByRole('group', { name: 'Input' }).innerText()).toBe(PROMPT);
    expect(await visitor.getByRole('group', { name: 'Output' }).first().innerText()).toBe(MARKUP);
    expect(await visitor.evaluate('window.injected')).toBeUndefined();

    await button('Sign out', visitor).click();
    await visitor.getByRole('heading', { name: 'Sign in' }).waitFor();
    await visitor.close();
  });

  test("compares the versions around an episode, with the gate's verdict", async () => {
    await page.goto(agentPath(DRIFTING));
    await link('1 → 2').click();
    await eventually(async () =>
      expect(await region('Release gate').innerText()).toMatch(/The candidate is worse[^]*Fail/),
    );
    expect(await page.getByRole('img', { name: /^Step transitions/ }).getAttribute('aria-label')).toContain(
      'gained llm ⇄ search',
    );
  });

  test('filters runs, and shows two side by side', async () => {
    await page.goto(`${agentPath(DRIFTING)}/runs`);
    await page.getByLabel('Version', { exact: true }).selectOption('prompt_version=1');
    await page.getByLabel(`Choose ${DRIFTING}-199`).check();
    await button('Clear the filters').click();
    await page.getByLabel(`Choose ${DRIFTING}-259`).check();
    await link('Side by side').click();
    await eventually(async () => expect(await region('Timeline').count()).toBe(2));
    expect(await region(`${DRIFTING}-259`).locator('.chip.warn').count()).toBeGreaterThanOrEqual(4);
    expect(await region(`${DRIFTING}-199`).locator('.chip.warn').count()).toBe(0);
  });

  test('pins a dragged range as the baseline', async () => {
    await sendDrift(GATED);
    await page.goto(`${agentPath(GATED)}/over-time`);
    expect(await region('Latency').innerText()).toMatch(/No baseline\s+No baseline is pinned/);
    const { x, y, width } = await region('Latency').locator('.u-over').boundingBox();
    await page.mouse.move(x + 0.1 * width, y + 20);
    await page.mouse.down();
    await page.mouse.move(x + 0.6 * width, y + 20, { steps: 4 });
    await page.mouse.up();
    await button('Set as baseline').click();
    expect(await seriousViolations(page)).toEqual([]);
    await button('Pin', dialog()).click();

    await region('Baseline').getByText('Pinned baseline').waitFor();
    const { pins } = await app.get(`${agentPath(GATED)}/baseline`);
    expect(pins[0].runs).toBeGreaterThanOrEqual(125);
    expect(pins[0].runs).toBeLessThanOrEqual(145);
    expect(await region('Latency').innerText()).toContain('Drift detected');
    expect(await region('Semantic distance').innerText()).toMatch(/No baseline[^]*No replay completed/);
  });

  test('explains a save that the gate blocks, and keeps what was typed', async () => {
    await page.goto(`${agentPath(GATED)}/settings`);
    await page.getByLabel('Save gate').check();
    await button('Save', region('Thresholds')).click();
    await region('Thresholds').getByText('Saved').waitFor();

    await page.getByLabel('JSON').fill('{"prompt": "Try harder"}');
    await button('Save', region('Config')).click();
    expect(await region('Config').getByRole('alert').innerText()).toMatch(
      /The save is blocked[^]*Latency rose from .* in production/,
    );
    expect(await page.getByLabel('JSON').inputValue()).toBe('{"prompt": "Try harder"}');
    expect(await app.get(`${agentPath(GATED)}/settings`)).toMatchObject({
      block_saves_on_regression: true,
      config: null,
    });
  });

  test('shows a viewer the findings, but no text and nothing to change', async () => {
    await page.goto('/settings/members');
    await button('Add a member').click();
    await page.getByLabel('Email address or group').fill('viewer@example.com');
    await button('Add', dialog()).click();
    await page.getByRole('cell', { name: 'Viewer', exact: true }).waitFor();

    const viewer = await signIn(app, await newPage(app), 'viewer@example.com');
    await viewer.goto(agentPath(DRIFTING));
    await viewer.getByRole('region', { name: 'Findings' }).waitFor();
    expect(await viewer.getByRole('button', { name: /Accept as normal|Silence/ }).count()).toBe(0);

    const answer = viewer.waitForResponse(/\/api\/v1\/runs\//);
    await viewer.goto(`${agentPath(DRIFTING)}/runs/${encodeURIComponent(`${DRIFTING}-259`)}`);
    await viewer.getByRole('region', { name: 'Timeline' }).waitFor();
    expect(await viewer.getByRole('main').innerText()).toContain(
      'Your role does not include prompt, answer or tool text',
    );
    expect((await viewer.content()) + (await (await answer).text())).not.toMatch(/parcel/);

    await viewer.goto(`${agentPath(DRIFTING)}/settings`);
    expect(await viewer.getByLabel('Monitor this agent').isDisabled()).toBe(true);
    await viewer.goto('/settings/keys');
    await viewer.getByText('Not allowed').waitFor();
    expect(await viewer.getByRole('link', { name: /API keys|Members|Audit log/ }).count()).toBe(0);
    await viewer.close();
  });

  test('shows a new key once, and revokes it', async () => {
    await page.goto('/settings/keys');
    await button('Create a key').click();
    await page.getByLabel('Name').fill('ci');
    await page.getByLabel('Role').selectOption('viewer');
    await button('Create', dialog()).click();
    const authorization = `Bearer ${await dialog().getByRole('group', { name: 'API key' }).innerText()}`;
    const listAgents = async () => (await app.api('GET', '/agents', undefined, { authorization })).status;
    expect(await listAgents()).toBe(200);
    await button('Done').click();
    await button('Revoke').click();
    await button('Revoke', dialog()).click();
    await eventually(async () => expect(await listAgents()).toBe(401));
  });

  test('takes a member of another project to it, and keeps it in every link', async () => {
    const inShop = { 'x-agentdrift-project': 'shop' };
    await app.api('POST', '/projects', { name: 'shop' });
    await app.api('POST', '/members', { kind: 'person', name: 'shop@example.com', role: 'viewer' }, inShop);
    await app.api('POST', '/traces', { traces: supportRuns('checkout', 0, 3) }, inShop);
    const member = await signIn(app, await newPage(app), 'shop@example.com');
    await member.getByRole('link', { name: /^checkout/ }).click();
    await link('Runs', member).click();
    await link('checkout-2', member).waitFor();
    expect(member.url()).toBe(`${app.url}/agents/checkout/runs?project=shop`);
    await member.close();
  });

  test.each([
    ['a desktop in light', { width: 1280, height: 900 }, 'light'],
    ['a phone in dark', { width: 390, height: 800 }, 'dark'],
  ])('has no serious accessibility violation, and fits the width, on %s', async (_name, viewport, colorScheme) => {
    await page.setViewportSize(viewport);
    await page.emulateMedia({ colorScheme });
    const found = [];
    const check = async () => {
      await untilLoaded(page);
      const tooWide = (await page.evaluate('document.documentElement.scrollWidth')) > viewport.width;
      const problems = [...(await seriousViolations(page)), ...(tooWide ? ['wider than the window'] : [])];
      found.push(...problems.map((problem) => `${page.url()} ${problem}`));
    };
    for (const start of ['/', `${agentPath(GATED)}/runs/gated-259?with=gated-1`, '/settings']) {
      await page.goto(start);
      await check();
      for (const tab of await page.locator('nav.tabs a').all()) {
        await tab.click();
        await check();
      }
    }
    await page.setViewportSize({ width: 1280, height: 900 });
    expect(found).toEqual([]);
  });

  test('accepts an episode as normal, and still opens it from its link', async () => {
    await page.goto(agentPath(DRIFTING));
    await button('Accept as normal').click();
    await button('Accept as normal', dialog()).click();
    await region('Episodes').getByText('Accepted').waitFor();
    await region('Verdict').getByText('No drift is open, though the latest 50 runs differ').waitFor();
    await page.goto(`${agentPath(DRIFTING)}?episode=${episode.id}`);
    await page.getByText(/This episode ended at .*: accepted/).waitFor();
    expect(await region('Findings').innerText()).toContain('Tool calls rose');
  });

  test('draws only the rows in sight of a long list, and reaches its end', async () => {
    const names = Array.from({ length: 300 }, (_, i) => `fleet-${String(i).padStart(3, '0')}`);
    await app.send(names.flatMap((name) => supportRuns(name, 0, 1)));
    await page.goto('/?search=fleet');
    await page.getByRole('link', { name: /^fleet-000/ }).waitFor();
    await eventually(async () => {
      await page.keyboard.press('End');
      expect(await page.getByRole('listitem').last().innerText()).toMatch(/^fleet-299/);
    });
    expect(await page.getByRole('listitem').count()).toBeLessThan(50);
  });

  test('says what is wrong with an unknown agent or an unreachable server', async () => {
    await page.goto(agentPath('nobody'));
    expect(await page.getByRole('alert').innerText()).toContain('has no agent named "nobody"');
    await page.context().setOffline(true);
    await button('Try again').click();
    await page.getByText('The server cannot be reached.').waitFor();
    await page.context().setOffline(false);
  });

  test('serves its page under a strict policy, and leaves the other paths alone', async () => {
    const view = await fetch(`${app.url}/agents/a%2Fb.json/runs`);
    expect(view.headers.get('content-security-policy')).toMatch(
      /^default-src 'none'; script-src 'self'; style-src 'self';/,
    );
    expect(view.headers.get('cache-control')).toBe('no-cache');
    const script = await fetch(app.url + /src="([^"]+)"/.exec(await view.text())[1]);
    expect(Object.fromEntries(script.headers)).toMatchObject({
      'content-encoding': 'gzip',
      'cache-control': expect.stringContaining('immutable'),
    });
    await script.arrayBuffer();
    for (const path of [
      '/api',
      '/api/v1/nothing',
      '/v1/traces',
      '/health/nothing',
      '/docs/nothing',
      '/assets/gone.js',
    ]) {
      const { status, headers } = await fetch(app.url + path);
      expect([path, status, headers.get('content-type')]).toEqual([
        path,
        404,
        'application/problem+json; charset=utf-8',
      ]);
    }
  });
});
