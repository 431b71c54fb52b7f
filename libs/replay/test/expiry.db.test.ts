import { Database, daysAgo } from '@agentdrift/platform';
import { RunExpiry } from '@agentdrift/runs';
import { startFeature } from '@agentdrift/testbed/feature';
import { ReplayPrivacyModule } from '../src/index.js';
import { ReplayData } from '../src/privacy/replay-data.js';

let feature;
beforeAll(async () => {
  feature = await startFeature([ReplayPrivacyModule]);
});
afterAll(() => feature.stop());

it("expires a result with its run's text, or after a day if the run is not stored", async () => {
  const database = feature.get(Database);
  await database.query(`
    WITH agent AS (INSERT INTO agents (project_id, name) VALUES (1, 'support') RETURNING id),
    replay AS (
      INSERT INTO replays (project_id, source_id, target_id, trigger, requested_by, total)
      SELECT 1, id, id, 'manual', 'ada', 0 FROM agent RETURNING id, source_id),
    results (run_id, age) AS (
      VALUES ('gone-today', 0), ('gone-earlier', 2), ('recent', 5)
      UNION ALL SELECT 'old', 0 FROM generate_series(1, 2100)
      UNION ALL SELECT 'gone-' || n, 2 FROM generate_series(1, 600) AS n)
    INSERT INTO replay_results
      (replay_id, project_id, agent_id, session_id, sequence, run_id, environment, model, measures, body, created_at)
    SELECT id, 1, source_id, id, row_number() OVER (), run_id, '', '', '{}', '', now() - age * interval '1 day'
    FROM replay, results`);
  const stored = Object.entries({ old: daysAgo(31), recent: daysAgo(29) });
  jest
    .spyOn(feature.get(RunExpiry), 'arrivalTimes')
    .mockImplementation(async (_projectId, runIds) => new Map(stored.filter(([runId]) => runIds.includes(runId))));

  await feature.get(ReplayData).expireText(1, daysAgo(30), async (batch) => {
    while (await batch());
  });
  const left = await database.query('SELECT run_id FROM replay_results ORDER BY run_id');
  expect(left.map(({ run_id }) => run_id)).toEqual(['gone-today', 'recent']);
});
