import { MINUTE_MS } from '@agentdrift/contracts';
import { Database } from '@agentdrift/platform';
import { startFeature } from '@agentdrift/testbed/feature';
import { fingerprintTrace } from '@agentdrift/traces';
import {
  ArrivalRepository,
  ClockRepository,
  PipelineRepository,
  ReusedIdRepository,
  RunRepository,
  RunsModule,
} from '../src/index.js';

const [PROJECT, AGENT, ENVIRONMENT] = [1, 1, 1];

let feature, database;
beforeAll(async () => {
  feature = await startFeature([RunsModule]);
  database = feature.get(Database);
  await database.query(`INSERT INTO agents (project_id, name) VALUES (1, 'support');
    INSERT INTO environments (agent_id, name) VALUES (1, 'production')`);
});
afterAll(() => feature.stop());
beforeEach(() => database.query(`TRUNCATE arrivals, runs, clocks; UPDATE pipeline SET read_to = 'infinity'`));

const ago = (minutes) => new Date(Date.now() - minutes * MINUTE_MS);

it('counts a dropped run once, and starts afresh after a day with none', async () => {
  const reused = feature.get(ReusedIdRepository);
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
  const clocks = feature.get(ClockRepository);
  const offsets = [{ offsetMs: -300 * MINUTE_MS, seenAt: ago(600).getTime() }];
  await clocks.save(new Map([[ENVIRONMENT, { offsets, unexplained: [] }]]));
  await database.query('UPDATE environments SET last_run_at = $1', [ago(600)]);
  expect(await clocks.offsetMs(ENVIRONMENT)).toBe(-300 * MINUTE_MS);
  await database.query('UPDATE environments SET last_run_at = $1', [ago(580)]);
  expect(await clocks.offsetMs(ENVIRONMENT)).toBeNull();
});

const runAt = (id, time) => fingerprintTrace({ run_id: id, agent: 'support', versions: {} }, time.getTime());

it('knows nothing of the time while ingest is down, and notes when it is back', async () => {
  const pipeline = feature.get(PipelineRepository);
  await pipeline.markIngestUp();
  await pipeline.markIngestUp();
  expect((await pipeline.progress()).ingestBackAt).toBe(0);
  const downAt = ago(30);
  await database.query('UPDATE pipeline SET door_open_at = $1', [downAt]);
  expect((await pipeline.progress()).knownTo).toBe(downAt.getTime());
  await pipeline.markIngestUp();
  expect(Math.min(...Object.values(await pipeline.progress()))).toBeGreaterThan(ago(1).getTime());
});

describe('arrivals', () => {
  const environments = [{ id: ENVIRONMENT, agent: 'support', name: 'production' }];
  const record = (id, time, heldUntil = time) =>
    feature.get(RunRepository).record(PROJECT, [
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
    const { arrivals, takenTo } = await feature.get(ArrivalRepository).take(database.manager, AGENT, environments);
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
