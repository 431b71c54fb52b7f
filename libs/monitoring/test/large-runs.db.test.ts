import { startLocalPostgres } from '@agentdrift/testbed';
import { fingerprintTrace } from '@agentdrift/traces';
import { Database } from '../../platform/src/database/database.js';
import { ArrivalRepository, ROW_BYTES, TAKE_BOUNDS } from '../../runs/src/storage/arrival.repository.js';
import { packFingerprint } from '../../runs/src/storage/packed-fingerprint.js';
import { PAGE_BYTES } from '../../runs/src/storage/paged-rows.js';
import { RunReader } from '../../runs/src/storage/run.reader.js';
import { RunRepository } from '../../runs/src/storage/run.repository.js';
import { BATCH_BOUNDS, cellBatches } from '../src/summaries/cells.js';

const START = Date.UTC(2026, 0, 1);
const [PROJECT, AGENT] = [1, 1];
const environment = { id: 1, agent: 'wiki', name: 'production' };
const environments = [environment];

const spans = Array.from({ length: 100 }, (_, at) => ({ type: 'tool', name: 'page'.padEnd(150 + at, 'x') }));
// Ids sort the other way round from starts.
const runs = Array.from({ length: 500 }, (_, at) =>
  fingerprintTrace({ run_id: `r${2000 - at}`, agent: 'wiki', versions: {}, spans }, START + at),
);
const RUN_BYTES = packFingerprint(runs[0]).length;
const startsOf = (some) => some.map(({ started_at }) => started_at);

it('summarises runs with many names and version values in batches of bounded size', () => {
  const versioned = runs.slice(0, 200).map((run, at) => ({ ...run, versions: { a: `${at}`, b: `${at}` } }));
  const batches = [...cellBatches({ new: versioned, revised: [], removed: [], segmentBy: new Map() })];
  expect(batches.flat().map(({ summary }) => summary.runs)).toEqual([200, ...Array(400).fill(1)]);
  // Each name is once among a cell's tools, and twice among its transitions.
  const cellChars = 3 * spans.reduce((sum, { name }) => sum + name.length, 0);
  expect(Math.max(...batches.map(({ length }) => length))).toBe(Math.ceil(BATCH_BOUNDS.nameChars / cellChars));
});

describe('10 MB of fingerprints that were stored in one batch', () => {
  let postgres, database, arrivals;
  beforeAll(async () => {
    postgres = await startLocalPostgres();
    database = await new Database(postgres.address).initialize();
    await database.migrate();
    await database.query(`INSERT INTO agents (project_id, name) VALUES (1, 'wiki');
      INSERT INTO environments (agent_id, name) VALUES (1, 'production'); UPDATE pipeline SET read_to = 'infinity'`);
    const stored = { environmentId: 1, block_id: 1, revision: 0, counted: true, received_at: START, heldUntil: START };
    await new RunRepository(database).record(
      PROJECT,
      runs.map((fingerprint) => ({ ...stored, fingerprint })),
    );
    arrivals = new ArrivalRepository(database);
  });
  afterAll(async () => {
    await database.destroy();
    await postgres.stop();
  });

  it('are read again in pages of bounded size', async () => {
    const pages = [];
    for await (const page of new RunReader(database).pages({ environments, limit: 5000 }))
      pages.push(page.map(({ fingerprint }) => fingerprint));
    expect(startsOf(pages.flat())).toEqual(startsOf(runs));
    expect(Math.max(...pages.map(({ length }) => length))).toBe(Math.ceil(PAGE_BYTES / RUN_BYTES));
  });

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
