import type { RunList } from '@agentdrift/contracts';
import { type Deployment, launchBrowser } from '@agentdrift/testbed';
import { percentiles, type Timings } from '../timing.js';
import { someAgent, VERSIONS_QUERY } from './reads.js';

const TIMES = 10;
const AGENT_VIEWS = ['', '/over-time', `/compare?${VERSIONS_QUERY}`, '/runs', '/versions', '/replay', '/settings'];
/** Checked in every frame: a locator's pauses between tries would be longer than the wait. */
const UNTIL_LOADED = `(async () => {
  while (!document.querySelector('main h1') || document.querySelector('[aria-busy="true"]')) await new Promise(requestAnimationFrame);
})()`;

/** Each view of the dashboard, from opening its address until nothing on it is loading. Its files are cached. */
export async function timePages(app: Deployment, agents: number): Promise<Timings> {
  const browser = await launchBrowser();
  try {
    const page = await browser.newPage({ baseURL: app.url });
    const { body } = await app.api<{ url: string }>('POST', '/auth/links', {});
    await page.goto(`/sign-in${new URL(body.url).hash}`);
    await page.getByRole('button', { name: 'Sign in' }).click();
    await page.getByRole('button', { name: 'Sign out' }).waitFor();
    const [run] = (await app.get<RunList>(`/agents/${someAgent(1)}/runs?limit=1`)).runs;
    const open = async (view: string): Promise<void> => {
      await page.goto(
        view.replace('NAME/runs/ID', `${someAgent(1)}/runs/${run!.run_id}`).replace('NAME', someAgent(agents)),
      );
      await page.evaluate(UNTIL_LOADED);
    };
    const views = ['/', ...[...AGENT_VIEWS, '/runs/ID'].map((view) => `/agents/NAME${view}`), '/settings'];
    return await percentiles(TIMES, Object.fromEntries(views.map((view) => [`page ${view}`, () => open(view)])));
  } finally {
    await browser.close();
  }
}
