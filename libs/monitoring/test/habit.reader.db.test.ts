import { MINUTE_MS } from '@agentdrift/contracts';
import { startLocalPostgres } from '@agentdrift/testbed';
import { fingerprintTrace } from '@agentdrift/traces';
import { Database } from '@agentdrift/platform';
import { ArrivalRepository, ClockRepository } from '@agentdrift/runs';
import { cellBatches } from '../src/summaries/cells.js';
import { HabitReader } from '../src/summaries/habit.reader.js';
import { SummaryRepository } from '../src/summaries/summary.repository.js';

const ENVIRONMENT = 1;

let postgres, database;
beforeAll(async () => {
  postgres = await startLocalPostgres();
  database = await new Database(postgres.address).initialize();
  await database.migrate();
  await database.query(`INSERT INTO agents (project_id, name) VALUES (1, 'support');
    INSERT INTO environments (agent_id, name) VALUES (1, 'production')`);
});
afterAll(async () => {
  await database.destroy();
  await postgres.stop();
});

const ago = (minutes) => new Date(Date.now() - minutes * MINUTE_MS);

const runAt = (id, time) => fingerprintTrace({ run_id: id, agent: 'support', versions: {} }, time.getTime());

it("learns no habit from the runs before a clock's correction, which lie hours too early", async () => {
  const runs = [...Array.from({ length: 150 }, (_, at) => 20 + at), 470].map((minutes) => runAt('r', ago(minutes)));
  const [cells] = cellBatches({ new: runs, revised: [], removed: [], segmentBy: new Map() });
  await new SummaryRepository().add(database.manager, ENVIRONMENT, cells, Date.now());
  const offsets = [{ offsetMs: -300 * MINUTE_MS, seenAt: ago(170).getTime() }];
  await new ClockRepository(database).save(new Map([[ENVIRONMENT, { offsets, unexplained: [] }]]));
  await database.query('UPDATE environments SET live = true, last_run_at = $1', [new Date(runs[0].started_at)]);
  const habits = new HabitReader(database, new ArrivalRepository(database), new ClockRepository(database));
  const { value } = await habits.quiet(Date.now()).next();
  expect(value).toMatchObject({ steady: true, firstRunAt: runs[149].started_at });
});
