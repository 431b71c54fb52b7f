import { DAY_MS } from '@agentdrift/contracts';
import { startLocalPostgres } from '@agentdrift/testbed';
import { Database } from '../../platform/src/database/database.js';
import { Keyring } from '../../platform/src/encryption/keyring.js';
import { BlockRepository } from '../../runs/src/storage/block.repository.js';
import { PostgresBlobStore } from '../../runs/src/storage/postgres/postgres-blob-store.js';
import { OtlpTraceRepository } from '../src/otlp/otlp-trace.repository.js';

const PROJECT = 1;
const id = (digit) => String(digit).repeat(32);

describe('the traces that wait for spans', () => {
  let postgres, database, traces, blocks;
  beforeAll(async () => {
    postgres = await startLocalPostgres();
    database = await new Database(postgres.address).initialize();
    await database.migrate();
    traces = new OtlpTraceRepository(database);
    blocks = new BlockRepository(new PostgresBlobStore(database), new Keyring(['k'.repeat(32)]));
  });
  afterAll(async () => {
    await database.destroy();
    await postgres.stop();
  });
  beforeEach(() => database.query('TRUNCATE otlp_traces, trace_blocks'));

  async function deliver(traceId, waitSeconds?) {
    const stored = await blocks.storeSpans(PROJECT, new Map([[traceId, { spans: [{ trace_id: traceId }] }]]));
    const wait = waitSeconds === undefined ? undefined : { openSince: 1, seconds: waitSeconds };
    return traces.append(PROJECT, [{ traceId, blockId: stored.get(traceId), wait }], waitSeconds ?? 60);
  }
  const age = (days) =>
    database.query(`UPDATE otlp_traces SET created_at = created_at - interval '${days} days';
      UPDATE trace_blocks SET created_at = created_at - interval '${days} days'`);
  async function sweep() {
    const before = new Date(Date.now() - DAY_MS);
    await traces.forgetBefore(before);
    await blocks.forgetSpansBefore(await traces.spansNeededFrom(before));
  }

  it('gives a trace that is due to one replica', async () => {
    await Promise.all([deliver(id(1), 0), deliver(id(2), 60), deliver(id(3))]);
    const claims = await Promise.all([traces.claimDue(10), traces.claimDue(10)]);
    expect(claims.flat()).toMatchObject([{ traceId: id(1), projectId: PROJECT }]);
  });

  it('tells when the next trace is due', async () => {
    await deliver(id(1));
    expect(await traces.nextDueAt()).toBe(Infinity);
    await Promise.all([deliver(id(2), 7200), deliver(id(3), 3600)]);
    expect(((await traces.nextDueAt()) - Date.now()) / 3_600_000).toBeCloseTo(1, 1);
  });

  it('does not settle a trace that got more spans after it was read', async () => {
    await deliver(id(1), 0);
    const [claimed] = await traces.claimDue(10);
    await deliver(id(1), 0);
    await traces.settle(PROJECT, [claimed]);
    expect(await traces.claimDue(10)).toMatchObject([{ blockIds: { length: 2 } }]);
  });

  it('closes a trace that never falls idle after a day', async () => {
    await deliver(id(1), 60);
    await age(2);
    await deliver(id(1), 60);
    expect(await traces.claimDue(10)).toHaveLength(1);
  });

  it('sweeps old spans, but only once their trace has been closed', async () => {
    await deliver(id(1), 0);
    await age(3);
    await deliver(id(2));
    await sweep();
    const due = await traces.claimDue(10);
    expect((await blocks.readSpans(PROJECT, due)).spans.get(id(1))).toHaveLength(1);
    await traces.settle(PROJECT, due);
    await sweep();
    expect(await database.query('SELECT run_ids FROM trace_blocks')).toEqual([{ run_ids: [id(2)] }]);
    expect(await deliver(id(1))).toEqual([]);
    expect(await deliver(id(2))).toHaveLength(1);
  });
});
