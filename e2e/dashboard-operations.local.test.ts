import { text } from 'node:stream/consumers';
import { eventually, Receiver } from '@agentdrift/testbed';
import { calmAgent } from './support/alerts.js';
import { describeInBrowser, finders, newPage, seriousViolations, signIn } from './support/browser.js';
import { deploy } from './support/deploy.js';
import { OTHER_ANSWER, recordedCalls, replayedAgent, startStandInProvider, usualAnswer } from './support/replay.js';

describeInBrowser('operating from the dashboard', () => {
  let app;
  let page;
  let provider;
  const receiver = new Receiver();
  const { region, button, link, dialog } = finders(() => page);
  const expectText = (locator, pattern) => eventually(async () => expect(await locator.innerText()).toMatch(pattern));

  async function save(section) {
    await button('Save', region(section)).click();
    await region(section).getByText('Saved', { exact: true }).waitFor();
  }

  /** Opens a dialog, fills its fields by their labels, and sends it. */
  async function submit(opener, fields, action) {
    await button(opener).click();
    for (const [label, value] of Object.entries(fields)) await dialog().getByLabel(label, { exact: true }).fill(value);
    await button(action, dialog()).click();
  }

  beforeAll(async () => {
    provider = await startStandInProvider();
    await receiver.start();
    app = await deploy({ AGENTDRIFT_ALLOWED_HOSTS: `${provider.host},${new URL(receiver.url('/')).host}` });
    page = await signIn(app, await newPage(app));
  });

  afterAll(() => {
    provider.close();
    receiver.stop();
  });

  test('sets up a target and a variant, runs an experiment, and shows the answers side by side', async () => {
    const account = provider.account('parcels');
    account.respond = ({ number }) => (number === 2 ? { text: OTHER_ANSWER } : {});
    await app.send(recordedCalls('parcels', 0, 4));
    await eventually(async () => expect((await app.get('/agents/parcels/sessions')).sessions).toHaveLength(4));
    await page.goto('/agents/parcels/replay');
    await link('settings').click();
    await page.getByLabel('Allow replays').check();
    await page.getByRole('combobox', { name: 'Target' }).selectOption('openai');
    await page.getByLabel('Base URL').fill(account.url);
    await page.getByLabel('API key').fill('the-key');
    await save('Replay');
    await submit('Add a variant', { Name: 'brief', 'System prompt': 'Be brief.' }, 'Add');
    await region('Variants').getByText('its own system prompt').waitFor();

    await link('Replay').click();
    await button('View', region('Captured sessions')).first().click();
    await expectText(dialog(), /Where is parcel 3\?[^]*Parcel 3 left the depot/);
    await page.keyboard.press('Escape');
    await submit('Start an experiment', {}, 'Start');

    await expectText(region('Verdict'), /Experiment: brief .* on 4 sessions\.\s+Completed/);
    const mostChanged = region('Recorded and new answers').getByRole('listitem').first();
    await eventually(async () =>
      expect(await mostChanged.locator('.columns pre').allInnerTexts()).toEqual([usualAnswer(2), OTHER_ANSWER]),
    );
    expect(account.calls.map(({ body, headers }) => [body.messages[0].content, headers.authorization])).toEqual(
      Array(4).fill(['Be brief.', 'Bearer the-key']),
    );
    expect(await seriousViolations(page)).toEqual([]);
  });

  test('follows a self-run live, and pauses, resumes and cancels it', async () => {
    const agent = await replayedAgent(app, provider, 'slow', { concurrency: 1 });
    const release = agent.holdAfter(2);
    await page.goto('/agents/slow/replay');
    await submit('Start a self-run', {}, 'Start');
    await expectText(region('Verdict'), /2 of 6 sessions replayed\.\s+Running/);
    await button('Pause').click();
    await expectText(region('Verdict'), /Paused/);
    await button('Resume').click();
    await button('Pause').waitFor();
    await button('Cancel').click();
    await expectText(region('Verdict'), /Cancelled/);
    release();
    await link('Replay').click();
    await expectText(region('Replays'), /Self-run\s+Cancelled/);
  });

  test('says why a schedule is suspended', async () => {
    const agent = await replayedAgent(app, provider, 'locked-out', { sessions: 1, schedule_seconds: 3600 });
    agent.respond = () => ({ status: 401 });
    for (let failure = 0; failure < 3; failure++) await agent.replay();
    await page.goto('/agents/locked-out/replay');
    await expectText(page.getByRole('alert'), /suspended at .* after 3 failed self-runs in a row[^]*401/);
    // Its notice has to be routed before the next test adds an integration.
    await eventually(async () => expect(JSON.stringify(await app.get('/deliveries'))).toContain('replay.suspended'));
  });

  test('adds and tests an integration, routes to it, and silences the agent from its alert', async () => {
    await page.goto('/settings/integrations');
    await button('Add an integration').click();
    await dialog().getByLabel('Type').selectOption('webhook');
    await dialog().getByLabel('Name').fill('on call');
    await dialog().getByLabel('URL').fill(receiver.url('/hook'));
    await button('Add', dialog()).click();
    await expectText(dialog().getByRole('group', { name: 'Signing secret' }), /^whsec_/);
    await button('Done').click();
    await button('Test').click();
    await expectText(dialog(), /was delivered to on call/);
    await button('Close').click();

    await link('Routes').click();
    await button('Add a route').click();
    await dialog().getByLabel('Agent').fill('shop/*');
    await dialog().getByLabel('on call').check();
    await button('Add', dialog()).click();
    await expectText(region('Routes').getByRole('table'), /shop\/\*[^]*on call/);

    await (await calmAgent(app, 'shop/büro')).drift();
    const alert = await eventually(() => {
      expect(receiver.bodies('/hook').map(({ type }) => type)).toEqual(['test', 'drift.detected']);
      return receiver.bodies('/hook')[1];
    });
    const { pathname, search } = new URL(alert.link);
    await page.goto(pathname + search);
    await expectText(region('Verdict'), /coinciding with prompt_version 1 → 2/);
    await page.getByText('Would I be paged? Yes. A drift in production would page on call.').waitFor();
    await submit('Silence', { Comment: 'Rolling back' }, 'Silence');
    await page.getByText(/Alerts are silenced until .*: Rolling back/).waitFor();
    expect((await app.get('/silences')).silences).toMatchObject([{ agent: 'shop/büro', environment: 'production' }]);
    await button('End the silence').click();
    await eventually(async () => expect((await app.get('/silences')).silences).toEqual([]));

    await page.goto('/settings/deliveries?state=delivered');
    await region('Deliveries').getByRole('link', { name: alert.title }).waitFor();
    expect(await seriousViolations(page)).toEqual([]);
  });

  test("goes from a run to its user's runs, and erases them", async () => {
    const users = ['<b>ada</b>', '<b>ada</b>', 'bob'];
    await app.send(recordedCalls('chat', 0, 3).map((run, at) => ({ ...run, conversation_id: at, user_id: users[at] })));
    await page.goto('/agents/chat/runs/chat-0');
    await link('<b>ada</b>').click();
    await expectText(region('Runs'), /^(?![^]*chat-2)(?=[^]*chat-0)[^]*chat-1/);
    await page.getByLabel('Conversation').fill('1');
    await button('Filter').click();
    await expectText(region('Runs'), /^(?![^]*chat-0)[^]*chat-1/);

    await page.goto('/settings/privacy');
    await button('Erase data').click();
    await dialog().getByLabel('What').selectOption('user');
    await dialog().getByLabel('User id').fill('<b>ada</b>');
    await button('Erase for good', dialog()).click();
    await expectText(region('Erasures'), /User \[withheld\]\s+Done\s+2/);
  });

  test('changes retention and redaction, erases a run, and finds it all in the audit log', async () => {
    await page.goto('/settings/privacy');
    await page.getByLabel('Runs and fingerprints').fill('45');
    await save('Retention');
    await page.getByLabel('Your own patterns').fill('account = ACC-\\d{8}\n');
    await save('Redaction');
    expect(await app.get('/privacy')).toMatchObject({
      retention: { trace_days: 30, fingerprint_days: 45 },
      redaction: { secrets: true, store_text: true, patterns: [{ name: 'account', pattern: 'ACC-\\d{8}' }] },
    });
    await app.send(recordedCalls('forgotten', 0, 1));
    await submit('Erase data', { 'Run id': 'forgotten-0' }, 'Erase for good');
    await expectText(region('Erasures'), /forgotten-0\s+Done\s+1/);

    await link('Audit log').click();
    await expectText(region('Audit log'), /Erase a run[^]*redaction or retention/);
    const download = page.waitForEvent('download');
    await button('Export as CSV').click();
    expect(await text(await (await download).createReadStream())).toContain('PATCH /privacy');
  });
});
