import type { RunList } from '@agentdrift/contracts';
import { launchBrowser } from '@agentdrift/testbed';
import { someAgent, VERSIONS_QUERY } from './reads.js';
import type { Stopwatch } from './stopwatch.js';

const TIMES = 10;
const AGENT_VIEWS = ['', '/over-time', `/compare?${VERSIONS_QUERY}`, '/runs', '/versions', '/replay', '/settings'];
/** Checked in every frame: a locator's pauses between tries would be longer than the wait. */
const UNTIL_LOADED = `(async () => {
  while (!document.querySelector('main h1') || document.querySelector('[aria-busy="true"]')) await new Promise(requestAnimationFrame);
})()`;

/** Each view of the dashboard, from opening its address until nothing on it is loading. Its files are cached. */
export async function timePages(watch: Stopwatch, agents: number): Promise<void> {
  const { app } = watch;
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
    for (const view of views) {
      await open(view);
      for (let done = 0; done < TIMES; done++) await watch.time(`page ${view}`, () => open(view));
    }
  } finally {
    await browser.close();
  }
}
