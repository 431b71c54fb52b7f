import { DAY_MS } from '@agentdrift/contracts';
import { startLocalPostgres } from '@agentdrift/testbed';
import { fingerprintTrace } from '@agentdrift/traces';
import { Database } from '../../platform/src/database/database.js';
import { RunReader } from '../src/storage/run.reader.js';
import { RunRepository } from '../src/storage/run.repository.js';

const START = Date.UTC(2026, 0, 1);

describe('pages of runs', () => {
  let postgres, database, environments, stored;
  beforeAll(async () => {
    postgres = await startLocalPostgres();
    database = await new Database(postgres.address).initialize();
    await database.migrate();
    environments = await database.query(`
      WITH agent AS (INSERT INTO agents (project_id, name) VALUES (1, 'a') RETURNING id)
      INSERT INTO environments (agent_id, name) SELECT id, unnest('{x,y,z}'::text[]) FROM agent
      RETURNING id, name, 'a' AS agent`);
    // Years apart, then more at one instant than a page holds, then microseconds apart, then hours.
    const offsets = [
      ...[-3000, -1000, -1].map((days) => days * DAY_MS),
      ...Array(25).fill(0),
      ...Array.from({ length: 40 }, (_, at) => 1 + at / 1000),
      ...Array.from({ length: 30 }, (_, at) => (at + 1) * 3_600_000),
    ];
    stored = offsets.map((offset, at) => ({
      fingerprint: {
        ...fingerprintTrace({ run_id: `r${1000 + at}`, agent: 'a', versions: {} }, START + offset),
        ...(at % 2 && { eval_score: at / 100, latency_ms: at }),
      },
      environmentId: environments[at % 3].id,
      block_id: 1,
      received_at: START,
      heldUntil: START,
      revision: 0,
      counted: true,
    }));
    await new RunRepository(database).record(1, stored);
  });
  afterAll(async () => {
    await database.destroy();
    await postgres.stop();
  });

  const idsOf = (runs) => runs.map(({ fingerprint }) => fingerprint.run_id);
  async function read(query) {
    const runs = [];
    for await (const page of new RunReader(database).pages(query)) {
      expect(page.length).toBeLessThanOrEqual(query.limit);
      runs.push(...page);
    }
    return idsOf(runs);
  }

  it.each([1, 7, 1000])('hold every run once, oldest first, with a limit of %i', async (limit) => {
    expect(await read({ environments, limit })).toEqual(idsOf(stored));
  });

  it('give stubs that agree with the fingerprints', async () => {
    const stubs = [];
    for await (const page of new RunReader(database).stubs({ environments, limit: 7 })) stubs.push(...page);
    expect(stubs).toEqual(
      stored.map(({ block_id, fingerprint: { run_id, started_at, eval_score, latency_ms } }) => ({
        run_id,
        started_at,
        eval_score,
        latency_ms,
        block_id,
      })),
    );
  });

  it('keep to the environments and the range', async () => {
    const [from, to] = [START, START + DAY_MS];
    const wanted = stored.filter(
      ({ environmentId, fingerprint: { started_at } }) =>
        environmentId !== environments[0].id && started_at >= from && started_at < to,
    );
    expect(await read({ environments: environments.slice(1), limit: 7, from, to })).toEqual(idsOf(wanted));
    expect(await read({ environments: [], limit: 7 })).toEqual([]);
  });
});
