import { addSummary, emptySummary, summarise } from '@agentdrift/engine';
import { eventually, queryOnce } from '@agentdrift/testbed';
import { runOf } from '../../libs/runs/src/storage/postgres/run-rows.js';

/** For what has to happen with no one's help, on a machine that may be busy. */
export const patiently = (check) => eventually(check, 240_000);

const storedIds = async (app) =>
  (await queryOnce(app.databaseUrl, 'SELECT run_id FROM runs WHERE counted')).map(({ run_id }) => run_id);

/** Waits for one more acknowledgement, and then until all so far are stored. */
export async function expectCaughtUp(app, load) {
  const before = load.acknowledged.size;
  const stopped = () => app.daemons.filter(({ daemon }) => typeof daemon.exitCode === 'number');
  await patiently(() => expect(load.acknowledged.size > before || stopped().length > 0).toBe(true));
  expect(stopped().map(({ daemon }) => daemon.output.slice(-3000))).toEqual([]);
  await expectStored(app, [...load.acknowledged]);
}

async function expectStored(app, ids) {
  await patiently(async () => {
    const stored = new Set(await storedIds(app));
    expect(ids.filter((id) => !stored.has(id)).slice(0, 20)).toEqual([]);
  });
}

const REPLAYS_MEASURE = ['quality_score', 'semantic_distance'];

/** What runs alone add. */
const ofRuns = (summary) =>
  JSON.parse(JSON.stringify(summary), (key, value) => (REPLAYS_MEASURE.includes(key) ? undefined : value));

async function expectRecount(app, { id, agent, environment, runs }) {
  const sql = (text) => queryOnce(app.databaseUrl, text, [id]);
  const rows = await sql('SELECT to_json(runs) AS row FROM runs WHERE environment_id = $1 AND counted');
  const recount = summarise(rows.map(({ row }) => runOf(row, { agent, name: environment }).fingerprint));
  const widths = await sql(
    `SELECT array_agg(summary) AS parts FROM summaries WHERE environment_id = $1 AND field = '' GROUP BY width_minutes`,
  );
  expect([agent, Number(runs), widths.length]).toEqual([agent, recount.runs, 3]);
  for (const { parts } of widths) {
    const kept = parts.reduce((sum, part) => addSummary(sum, JSON.parse(part)), emptySummary());
    expect(ofRuns(kept)).toEqual(ofRuns(recount));
  }
}

/** Stops the load. The stored runs are then exactly the acknowledged ones, each with its body, and counted once. */
export async function expectEveryRunOnce(app, load) {
  await load.stop();
  await expectStored(app, [...load.acknowledged]);
  await patiently(async () => expect(await queryOnce(app.databaseUrl, 'SELECT FROM arrivals')).toEqual([]));
  expect((await storedIds(app)).filter((id) => !load.acknowledged.has(id))).toEqual([]);
  const bodiless =
    'SELECT run_id FROM runs WHERE NOT EXISTS (SELECT FROM trace_blocks WHERE id = block_id AND run_id = ANY(run_ids))';
  expect(await queryOnce(app.databaseUrl, bodiless)).toEqual([]);
  const environments = await queryOnce(
    app.databaseUrl,
    'SELECT e.id, a.name AS agent, e.name AS environment, e.runs FROM environments e JOIN agents a ON a.id = agent_id WHERE e.runs > 0',
  );
  expect(environments.reduce((sum, { runs }) => sum + Number(runs), 0)).toBe(load.acknowledged.size);
  for (const environment of environments) await expectRecount(app, environment);
  expect(load.wrongAnswers).toEqual([]);
}
