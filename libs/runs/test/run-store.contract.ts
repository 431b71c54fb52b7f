import { DAY_MS, HOUR_MS, SPAN_TYPES, STATUSES } from '@agentdrift/contracts';
import { Database } from '@agentdrift/platform';
import type { RunningFeature } from '@agentdrift/testbed/feature';
import { decodeTrace, fingerprintTrace } from '@agentdrift/traces';
import fc from 'fast-check';
import { PAGE_BYTES, RunStore } from '../src/storage/run-store.js';
import { idsOf, newEnvironments, PROJECT, sampleRun, START } from './sample-runs.js';

const name = fc.constantFrom('llm', 'search', '0', '__proto__', 'a "quoted" name', '},1,[', 'ключ');
const span = fc.record(
  {
    type: fc.constantFrom(...SPAN_TYPES),
    name,
    model: name,
    status: fc.constantFrom(...STATUSES),
    input_tokens: fc.nat(5000),
    refused: fc.boolean(),
    schema_valid: fc.boolean(),
  },
  { requiredKeys: ['type'] },
);
const trace = fc.record(
  {
    status: fc.constantFrom(...STATUSES),
    eval_score: fc.constantFrom(0, 0.1, 1),
    conversation_id: name,
    user_id: name,
    metadata: fc.record({ session_id: name, userId: name }, { requiredKeys: [] }),
    versions: fc.record({ model: name }),
    spans: fc.array(span, { maxLength: 12 }),
  },
  { requiredKeys: [] },
);

/** What every `RunStore` has to do. The feature is the runs module, with the adapter under test. */
export function runStoreContract(feature: () => RunningFeature): void {
  let store, environment, environments;
  const inTransaction = (work) => feature().get(Database).transaction(work);
  const insert = (runs, projectId = PROJECT) => inTransaction((tx) => store.insert(tx, projectId, runs));
  const listed = async (query = {}) =>
    idsOf(await store.list({ environments, order: 'oldest', limit: 1000, ...query }));
  async function paged(query) {
    const pages = [];
    for await (const page of store.pages({ environments, ...query })) pages.push(idsOf(page));
    return pages;
  }
  beforeEach(async () => {
    store = feature().get(RunStore);
    environments = await newEnvironments(feature(), ['x', 'y', 'z']);
    [environment] = environments;
  });

  it('gives back the run that was stored', async () => {
    const runs = fc.sample(trace, { seed: 1, numRuns: 300 }).map((fields, at) => {
      const sent = {
        ...fields,
        run_id: `r${1000 + at}`,
        agent: environment.agent,
        started_at: '2026-09-16T09:42:00.123456Z',
      };
      const fingerprint = { ...fingerprintTrace(decodeTrace(sent), Date.UTC(2027, 0)), environment: environment.name };
      const unusual = { block_id: 2 ** 40, revision: 3, counted: false, statedStart: START + 0.001, segmentBy: 'plan' };
      return { ...sampleRun(environment, '', fingerprint), ...(at % 2 && unusual) };
    });
    await insert(runs);
    expect(await store.list({ environments, order: 'oldest', limit: 1000 })).toEqual(runs);
    expect(await store.get(PROJECT, ['r1001', 'absent'])).toEqual([runs[1]]);
  });

  it('keeps the order of versions and metadata', async () => {
    const labels = { zebra: '1', a: '2' };
    await insert([sampleRun(environment, 'ordered', { versions: labels, metadata: labels })]);
    const [{ fingerprint }] = await store.get(PROJECT, ['ordered']);
    expect(JSON.stringify([fingerprint.versions, fingerprint.metadata])).toBe(JSON.stringify([labels, labels]));
  });

  it('gives each id to one of several inserts that overlap, and keeps projects apart', async () => {
    const runs = Array.from({ length: 200 }, (_, at) => sampleRun(environment, `raced-${at}`));
    const won = await Promise.all([runs, runs.toReversed(), runs.slice(50)].map((some) => insert(some)));
    expect(won.flatMap((ids) => [...ids]).sort()).toEqual(idsOf(runs).sort());
    expect(await store.get(2, ['raced-0'])).toEqual([]);
    expect(await insert([runs[0]], 2)).toEqual(new Set(['raced-0']));
  });

  it('undoes the writes of a transaction that fails', async () => {
    const [kept, changed] = ['kept', 'unchanged'].map((id) => sampleRun(environment, id));
    await insert([kept, changed]);
    const failing = inTransaction(async (tx) => {
      await store.insert(tx, PROJECT, [sampleRun(environment, 'undone')]);
      await store.lock(tx, PROJECT, ['kept', 'unchanged']);
      await store.remove(tx, PROJECT, ['kept']);
      await store.replace(tx, PROJECT, [{ ...changed, revision: 1 }]);
      throw new Error('failed');
    });
    await expect(failing).rejects.toThrow('failed');
    expect(await store.list({ environments, order: 'oldest', limit: 10 })).toEqual([kept, changed]);
  });

  it('loses no change to a locked run, keeps its time of arrival, and removes it', async () => {
    await insert([sampleRun(environment, 'locked')]);
    const arrived = await store.arrivalTimes(PROJECT, ['locked', 'absent']);
    const revise = async (tx) => {
      const [run] = await store.lock(tx, PROJECT, ['locked']);
      await store.replace(tx, PROJECT, [{ ...run, environmentId: environments[1].id, revision: run.revision + 1 }]);
    };
    await Promise.all([1, 2, 3, 4].map(() => inTransaction(revise)));
    expect(await store.get(PROJECT, ['locked'])).toMatchObject([{ revision: 4, fingerprint: { environment: 'y' } }]);
    expect(arrived).toEqual(new Map([['locked', expect.any(Date)]]));
    expect(await store.arrivalTimes(PROJECT, ['locked'])).toEqual(arrived);
    await inTransaction(async (tx) => store.remove(tx, PROJECT, idsOf(await store.lock(tx, PROJECT, ['locked']))));
    expect(await listed()).toEqual([]);
  });

  it('filters by whole values, wherever else the same text appears', async () => {
    const hash = (text) => `[hash:${text.length}]`;
    const fields = {
      a: { status: 'error', tools: [['search', 2]], user_id: 'ada', versions: { model: 'm1' } },
      b: { status: 'blocked', conversation_id: 'ada', metadata: { model: 'm1', note: 'what Ada wrote down' } },
      c: { status: 'success', tools: [['search again', 1]], trajectory: ['search'], metadata: { odd: '},1,[' } },
      d: { user_id: hash('ada'), metadata: { note: hash('what Ada wrote down') } },
    };
    const runs = Object.entries(fields).map(([id, some], at) =>
      sampleRun(environment, id, { ...some, started_at: START + at }),
    );
    await insert(runs.with(2, { ...runs[2], counted: false }), 3);
    for (const [filter, ids] of [
      [{ status: 'error' }, 'a'],
      [{ status: 'blocked' }, 'b'],
      [{ status: 'success' }, 'c'],
      [{ tool: 'search' }, 'a'],
      [{ tool: '2' }, ''],
      [{ versions: { model: 'm1' } }, 'a'],
      [{ metadata: { model: 'm1' } }, 'b'],
      [{ metadata: { note: 'what Ada wrote down' }, hash }, 'bd'],
      [{ user_id: 'ada', hash }, 'ad'],
      [{ user_id: 'ada', status: 'blocked' }, ''],
      [{ conversation_id: 'ada' }, 'b'],
      [{ countedOnly: true }, 'abd'],
      [{ from: START + 1, to: START + 3 }, 'bc'],
    ]) {
      const scanned = await store.scan(3, { afterId: '', limit: 10, anyOf: [filter] });
      expect([filter, await listed(filter), scanned.runIds]).toEqual([filter, ids.split(''), ids.split('')]);
    }
    const anyOf = [{ status: 'error' }, { status: 'success' }];
    expect(await store.scan(3, { afterId: '', limit: 2, anyOf })).toEqual({ runIds: ['a'], lastId: 'b' });
    expect(await store.scan(3, { afterId: 'b', limit: 2 })).toEqual({ runIds: ['c', 'd'], lastId: 'd' });
    expect(await store.scan(3, { afterId: 'd', limit: 2 })).toEqual({ runIds: [], lastId: undefined });
  });

  it('lists and pages several environments by start, then by id', async () => {
    // Years apart, then more at one instant than a page holds, then microseconds apart, then hours.
    const offsets = [
      ...[-3000, -1000, -1].map((days) => days * DAY_MS),
      ...Array(25).fill(0),
      ...Array.from({ length: 40 }, (_, at) => 1 + at / 1000),
      ...Array.from({ length: 30 }, (_, at) => (at + 1) * HOUR_MS),
    ];
    const runs = offsets.map((offset, at) =>
      sampleRun(environments[at % 3], `p${1000 + at}`, { started_at: START + offset }),
    );
    const ids = idsOf(runs);
    await insert(runs);
    for (const limit of [1, 7, 1000]) {
      const pages = await paged({ limit });
      expect(pages.flat()).toEqual(ids);
      expect(pages.filter(({ length }) => length > limit)).toEqual([]);
    }
    const [from, to] = [START, START + DAY_MS];
    const wanted = ids.filter((_, at) => at % 3 > 0 && offsets[at] >= 0 && offsets[at] < DAY_MS);
    expect((await paged({ environments: environments.slice(1), limit: 7, from, to })).flat()).toEqual(wanted);
    expect(await listed({ order: 'newest', limit: 3, offset: 2 })).toEqual(ids.toReversed().slice(2, 5));
    expect(await listed({ after: runs[10].fingerprint, limit: 3 })).toEqual(ids.slice(11, 14));
    expect(await listed({ order: 'newest', after: runs[10].fingerprint, limit: 2 })).toEqual([ids[9], ids[8]]);
    expect([await listed({ environments: [] }), await paged({ environments: [], limit: 7 })]).toEqual([[], []]);
  });

  it('ends a page of large runs early', async () => {
    const trajectory = ['x'.repeat(PAGE_BYTES / 4)];
    await insert([0, 1, 2, 3, 4].map((at) => sampleRun(environment, `large-${at}`, { trajectory })));
    expect((await paged({ limit: 1000 })).map(({ length }) => length)).toEqual([4, 1]);
  });

  it('expires the earliest runs of one environment that arrived before the time', async () => {
    const old = [0, 1, 2, 3].map((at) => sampleRun(environment, `old-${at}`, { started_at: START + at }));
    await insert([...old, sampleRun(environments[1], 'other')]);
    const expire = (arrivedBefore, limit) =>
      inTransaction((tx) =>
        store.expire(tx, { environmentId: environment.id, arrivedBefore, from: 0, to: START + 3, limit }),
      );
    expect(await expire(new Date(Date.now() - HOUR_MS), 10)).toEqual([]);
    const later = new Date(Date.now() + HOUR_MS);
    expect((await expire(later, 2)).sort((a, b) => a - b)).toEqual([START, START + 1]);
    expect(await expire(later, 10)).toEqual([START + 2]);
    expect(await store.earliestStarts(environments.map(({ id }) => id))).toEqual(
      new Map([
        [environment.id, START + 3],
        [environments[1].id, START],
      ]),
    );
  });
}
