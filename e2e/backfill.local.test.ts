import { eventually, queryOnce } from '@agentdrift/testbed';
import { deploy } from './support/deploy.js';
import { supportRuns, untilJudged } from './support/traces.js';

it('judges a run once when it is still queued while history is judged again', async () => {
  const app = await deploy();
  const sql = (text) => queryOnce(app.databaseUrl, text);
  const timing = { startMs: Date.now() - 600_000 };
  await app.send(supportRuns('queued', 0, 10, timing));
  await untilJudged(app, 'queued', 10);
  // Nothing moves the watermark in local mode, so it keeps the next runs in the queue.
  await sql(`UPDATE pipeline SET read_to = now(), moved_at = 'infinity'`);
  await app.send(supportRuns('queued', 10, 8, timing));
  await sql('UPDATE environments SET needs_rebuild = true; UPDATE agents SET look_wanted_at = now()');
  await eventually(async () => expect(await sql('SELECT FROM environments WHERE needs_rebuild')).toEqual([]));
  expect(await sql('SELECT FROM arrivals')).toHaveLength(1);
  await sql(`UPDATE pipeline SET read_to = 'infinity'`);
  expect((await untilJudged(app, 'queued', 18)).collected.runs).toBe(18);
});
