import { Database } from '@agentdrift/platform';
import { startFeature } from '@agentdrift/testbed/feature';
import { fingerprintTrace } from '@agentdrift/traces';
import { ArrivalRepository, RunRepository, RunsModule } from '../src/index.js';
import { TAKE_BOUNDS } from '../src/storage/arrival.repository.js';
import { ROW_BYTES } from '../src/storage/run-changes.js';
import { PROJECT, START } from './sample-runs.js';

const AGENT = 1;
const environment = { id: 1, agent: 'wiki', name: 'production' };
const environments = [environment];

const spans = Array.from({ length: 100 }, (_, at) => ({ type: 'tool', name: 'page'.padEnd(150 + at, 'x') }));
// Ids sort the other way round from starts.
const runs = Array.from({ length: 2200 }, (_, at) =>
  fingerprintTrace({ run_id: `r${9000 - at}`, agent: 'wiki', versions: {}, spans }, START + at),
);
const RUN_BYTES = JSON.stringify(runs[0]).length;
const startsOf = (some) => some.map(({ started_at }) => started_at);

describe('20 MB of fingerprints that were stored in one batch', () => {
  let feature, database, arrivals;
  beforeAll(async () => {
    feature = await startFeature([RunsModule]);
    [database, arrivals] = [feature.get(Database), feature.get(ArrivalRepository)];
    await database.query(`INSERT INTO agents (project_id, name) VALUES (1, 'wiki');
      INSERT INTO environments (agent_id, name) VALUES (1, 'production'); UPDATE pipeline SET read_to = 'infinity'`);
    const stored = { environmentId: 1, block_id: 1, revision: 0, counted: true, received_at: START, heldUntil: START };
    await feature.get(RunRepository).record(
      PROJECT,
      runs.map((fingerprint) => ({ ...stored, fingerprint })),
    );
  });
  afterAll(() => feature.stop());

  it('are all known to be queued, though a reader sees only the first', async () => {
    expect(await arrivals.withoutQueued(database.manager, AGENT, environment)(runs)).toEqual([]);
    const [peeked] = await arrivals.peek(database.manager, AGENT, environments);
    expect(peeked.new.length * RUN_BYTES).toBeLessThan(TAKE_BOUNDS.bytes + ROW_BYTES + RUN_BYTES);
  });

  it('reach the watch in takes of bounded size, oldest first', async () => {
    const takes = [];
    for (let hasMore = true; hasMore;) {
      const taken = await arrivals.take(database.manager, AGENT, environments);
      takes.push(startsOf(taken.arrivals[0].new).sort((a, b) => a - b));
      hasMore = taken.hasMore;
    }
    expect(takes.flat()).toEqual(startsOf(runs));
    expect(takes).toHaveLength(3);
    for (const { length } of takes) expect(length * RUN_BYTES).toBeLessThan(TAKE_BOUNDS.bytes + ROW_BYTES + RUN_BYTES);
  });
});
