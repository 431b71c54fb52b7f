import { BROWSER_PATH, launchBrowser } from '@agentdrift/testbed';

const MISSING = 'no chromium on PATH';
if (!BROWSER_PATH && process.env.CI === 'true') throw new Error(`The browser tests cannot run: ${MISSING}.`);

/** `describe`, or a skip with the reason on a machine with no browser. */
export const describeInBrowser = (title, body) =>
  BROWSER_PATH ? describe(title, body) : describe.skip(`${title} (${MISSING})`, body);

let browser;
afterAll(() => browser?.close());

/** Script errors, refusals by the content security policy and requests to other hosts, from every page. */
const faults = [];
afterEach(() => {
  if (faults.length > 0) throw new Error(faults.splice(0).join('\n'));
});

/** A page in a browser of its own, with no cookies. */
export async function newPage(app) {
  browser ??= await launchBrowser();
  const context = await browser.newContext({
    baseURL: app.url,
    viewport: { width: 1280, height: 900 },
    reducedMotion: 'reduce',
  });
  context.setDefaultTimeout(60_000);
  await context.addInitScript({ path: require.resolve('axe-core/axe.min.js') });
  const page = await context.newPage();
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('console', (message) => {
    if (message.type() === 'error' && !message.text().startsWith('Failed to load resource'))
      faults.push(message.text());
  });
  page.on('request', (request) => {
    if (new URL(request.url()).origin !== app.url) faults.push(`requested ${request.url()}`);
  });
  return page;
}

/** Follows a one-time link: the administrator's, or that of the person with this address. */
export async function signIn(app, page, email) {
  const { body } = await app.api('POST', '/auth/links', { email });
  await page.goto(`/sign-in${new URL(body.url).hash}`);
  await page.getByRole('button', { name: 'Sign in' }).click();
  await page.getByRole('button', { name: 'Sign out' }).waitFor();
  return page;
}

export async function untilLoaded(page) {
  await page.locator('main h1').waitFor();
  await page.locator('[aria-busy="true"]').first().waitFor({ state: 'detached' });
}

/** What axe finds serious or critical on the page as it stands. */
export async function seriousViolations(page) {
  const { violations } = await page.evaluate('axe.run({ resultTypes: ["violations"], preload: false })');
  return violations
    .filter(({ impact }) => impact === 'serious' || impact === 'critical')
    .map(({ id, nodes }) => `${id}: ${nodes[0].html}`);
}

/** Finds things by role and whole name, on the current page or within a part of one. */
export function finders(currentPage) {
  const byRole =
    (role) =>
    (name, within = currentPage()) =>
      within.getByRole(role, { name, exact: true });
  return {
    region: byRole('region'),
    button: byRole('button'),
    link: byRole('link'),
    dialog: () => currentPage().getByRole('dialog'),
  };
}
