import { MINUTE_MS } from '@agentdrift/contracts';
import { Database } from '@agentdrift/platform';
import { startFeature } from '@agentdrift/testbed/feature';
import { AlertingModule } from '../src/index.js';
import { LagReader } from '../src/pipeline-lag/lag-reader.js';

let feature;
beforeAll(async () => {
  feature = await startFeature([AlertingModule]);
});
afterAll(() => feature.stop());

const ago = (minutes) => new Date(Date.now() - minutes * MINUTE_MS);

it('gives each project the lag of the slowest stage that holds something of its own', async () => {
  const [database, reader] = [feature.get(Database), feature.get(LagReader)];
  const lags = async () => {
    const all = await reader.ofEveryProject();
    const [together, apart] = [
      [all.get(1), all.get(2)],
      [await reader.of(1), await reader.of(2)],
    ].map((pair) => pair.map(({ lagMs }) => Math.round(lagMs / MINUTE_MS)));
    expect(apart).toEqual(together);
    return together;
  };
  await database.query(`INSERT INTO agents (project_id, name) VALUES (1, 'support');
    INSERT INTO environments (agent_id, name) VALUES (1, 'production'); INSERT INTO projects (name) VALUES ('other');
    UPDATE pipeline SET read_to = 'infinity'`);
  expect(await lags()).toEqual([0, 0]);
  await database.query('UPDATE pipeline SET read_to = $1', [ago(10)]);
  expect(await lags()).toEqual([10, 10]);
  await database.query(
    `INSERT INTO arrivals (agent_id, environment_id, kind, run_delta, held_until) VALUES (1, 1, 'new', 1, $1)`,
    [ago(20)],
  );
  expect(await lags()).toEqual([20, 10]);
  await database.query(`INSERT INTO verdicts VALUES (1, 1, $1, '{}')`, [ago(30)]);
  await database.query('UPDATE agents SET verdict_sequence = 1');
  expect(await lags()).toEqual([30, 10]);
  await database.query('INSERT INTO alert_cursors VALUES (1, 1, 1)');
  expect(await lags()).toEqual([20, 10]);
});
