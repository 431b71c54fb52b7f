import { MINUTE_MS } from '@agentdrift/contracts';
import { startLocalPostgres } from '@agentdrift/testbed';
import { fingerprintTrace } from '@agentdrift/traces';
import { Database } from '../../platform/src/database/database.js';
import { ClockRepository } from '../../runs/src/pipeline/clock.repository.js';
import { PipelineRepository } from '../../runs/src/pipeline/pipeline.repository.js';
import { ReusedIdRepository } from '../../runs/src/pipeline/reused-id.repository.js';
import { ArrivalRepository } from '../../runs/src/storage/arrival.repository.js';
import { RunRepository } from '../../runs/src/storage/run.repository.js';
import { cellBatches } from '../src/summaries/cells.js';
import { HabitReader } from '../src/summaries/habit.reader.js';
import { SummaryRepository } from '../src/summaries/summary.repository.js';

const [PROJECT, AGENT, ENVIRONMENT] = [1, 1, 1];

let postgres, database;
beforeAll(async () => {
  postgres = await startLocalPostgres();
  database = await new Database(postgres.address).initialize();
  await database.migrate();
  await database.query(`INSERT INTO agents (project_id, name) VALUES (1, 'support');
    INSERT INTO environments (agent_id, name) VALUES (1, 'production'); INSERT INTO projects (name) VALUES ('other')`);
});
afterAll(async () => {
  await database.destroy();
  await postgres.stop();
});
beforeEach(() => database.query(`TRUNCATE arrivals, verdicts, runs, clocks; UPDATE pipeline SET read_to = 'infinity'`));

const ago = (minutes) => new Date(Date.now() - minutes * MINUTE_MS);

it('counts a dropped run once, and starts afresh after a day with none', async () => {
  const reused = new ReusedIdRepository(database);
  const add = (...digits) => reused.add(database.manager, ENVIRONMENT, digits.map((digit) => digit.repeat(32))); // prettier-ignore
  expect([await add('a', 'b', 'a'), await add('b'), await add('b', 'c')]).toEqual([
    { added: 2, isFirst: true },
    { added: 0, isFirst: false },
    { added: 1, isFirst: false },
  ]);
  expect(await reused.of(ENVIRONMENT)).toMatchObject({ runs: 3 });
  await database.query('UPDATE reused_ids SET last_at = $1', [ago(25 * 60)]);
  expect(await reused.of(ENVIRONMENT)).toBeNull();
  expect(await add('d')).toEqual({ added: 1, isFirst: true });
});

it("keeps a clock's offset through a pause, and forgets it once runs go on without it", async () => {
  const clocks = new ClockRepository(database);
  const offsets = [{ offsetMs: -300 * MINUTE_MS, seenAt: ago(600).getTime() }];
  await clocks.save(new Map([[ENVIRONMENT, { offsets, unexplained: [] }]]));
  await database.query('UPDATE environments SET last_run_at = $1', [ago(600)]);
  expect(await clocks.offsetMs(ENVIRONMENT)).toBe(-300 * MINUTE_MS);
  await database.query('UPDATE environments SET last_run_at = $1', [ago(580)]);
  expect(await clocks.offsetMs(ENVIRONMENT)).toBeNull();
});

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

it('knows nothing of the time while the door is closed, and notes when it opens again', async () => {
  const pipeline = new PipelineRepository(database);
  await pipeline.markDoorOpen();
  await pipeline.markDoorOpen();
  expect((await pipeline.progress()).doorReopenedAt).toBe(0);
  const closedAt = ago(30);
  await database.query('UPDATE pipeline SET door_open_at = $1', [closedAt]);
  expect((await pipeline.progress()).knownTo).toBe(closedAt.getTime());
  await pipeline.markDoorOpen();
  expect(Math.min(...Object.values(await pipeline.progress()))).toBeGreaterThan(ago(1).getTime());
});

describe('arrivals', () => {
  const environments = [{ id: ENVIRONMENT, agent: 'support', name: 'production' }];
  const record = (id, time, heldUntil = time) =>
    new RunRepository(database).record(PROJECT, [
      {
        fingerprint: runAt(id, time),
        environmentId: ENVIRONMENT,
        block_id: 1,
        revision: 0,
        counted: true,
        received_at: time.getTime(),
        heldUntil: heldUntil.getTime(),
      },
    ]);
  async function takenAt(readTo, movedAt = new Date()) {
    await database.query('UPDATE pipeline SET read_to = $1, moved_at = $2', [readTo, movedAt]);
    const { arrivals, takenTo } = await new ArrivalRepository(database).take(database.manager, AGENT, environments);
    return [arrivals[0].new.map(({ run_id }) => run_id), Math.round((Date.now() - takenTo) / MINUTE_MS)];
  }

  it('wait for the watermark, and for a held run that came in before them', async () => {
    await record('first', ago(50));
    await record('backdated', ago(40), ago(10));
    await record('last', ago(30));
    expect([await takenAt(ago(60)), await takenAt(ago(20)), await takenAt(ago(5))]).toEqual([
      [[], 60],
      [['first'], 40],
      [['backdated', 'last'], 5],
    ]);
  });

  it('wait for as long as every partition moves, but not for one that has stopped', async () => {
    await record('overtaking', ago(1));
    expect((await takenAt(ago(60), ago(60)))[0]).toEqual([]);
    await database.query('UPDATE arrivals SET stored_at = $1', [ago(1)]);
    expect((await takenAt(ago(60)))[0]).toEqual([]);
    expect(await takenAt(ago(60), ago(60))).toEqual([['overtaking'], 1]);
  });
});
