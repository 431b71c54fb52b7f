import { HOUR_MS } from '@agentdrift/contracts';
import type { BlobStore } from '../src/storage/blob-store.js';

const block = (runIds = ['a'], holdsSpans = false) => ({ runIds, holdsSpans, body: Buffer.from([0, 255, 10, 92]) });
const hoursFromNow = (hours) => new Date(Date.now() + hours * HOUR_MS);

async function untilDone(batch) {
  while (await batch());
}

/** What every `BlobStore` has to do. */
export function blobStoreContract(adapter: () => BlobStore): void {
  let store;
  let project = 100;
  const idsIn = async (projectId) => (await store.list(projectId, 0, 1000)).map(({ id }) => id);
  beforeEach(() => {
    store = adapter();
    project += 2;
  });

  it('gives back blocks in the order that they were stored, and only to their project', async () => {
    const blocks = [block(['a', 'a', 'NULL', '{"b",\\}']), block(['c'], true), block()];
    const ids = [];
    for (const one of blocks) ids.push(await store.put(project, one));
    expect(await store.get(project, [...ids.toReversed(), 2 ** 40])).toEqual(
      blocks.map((one, at) => ({ ...one, id: ids[at] })),
    );
    expect(await store.list(project, ids[0], 1)).toEqual([{ id: ids[1], runIds: ['c'], holdsSpans: true }]);
    expect([await store.get(project + 1, ids), await idsIn(project + 1)]).toEqual([[], []]);
  });

  it('loses none of several updates at once', async () => {
    const id = await store.put(project, block(['a', 'b', 'c', 'd']));
    const without = (runId) => async (old) => ({
      runIds: old.runIds.filter((other) => other !== runId),
      body: old.body.subarray(1),
    });
    await Promise.all(['a', 'b', 'd'].map((runId) => store.update(project, id, without(runId))));
    expect(await store.get(project, [id])).toEqual([{ id, runIds: ['c'], holdsSpans: false, body: Buffer.from([92]) }]);
  });

  it('removes a block whose update gives null, unless it is of another project', async () => {
    const id = await store.put(project, block());
    await store.update(project + 1, id, async () => null);
    expect(await idsIn(project)).toEqual([id]);
    await store.update(project, id, async () => null);
    await store.update(project, id, async () => block());
    expect(await idsIn(project)).toEqual([]);
  });

  it('removes by age, by kind and by project', async () => {
    const [body, spans] = [await store.put(project, block()), await store.put(project, block(['t'], true))];
    const other = await store.put(project + 1, block());
    await untilDone(() => store.remove(project, hoursFromNow(-1)));
    await untilDone(() => store.removeSpans(hoursFromNow(-1)));
    expect(await idsIn(project)).toEqual([body, spans]);
    await untilDone(() => store.removeSpans(hoursFromNow(1)));
    expect(await idsIn(project)).toEqual([body]);
    await untilDone(() => store.remove(project, hoursFromNow(1)));
    expect([await idsIn(project), await idsIn(project + 1)]).toEqual([[], [other]]);
    await untilDone(() => store.remove(project + 1));
    expect(await idsIn(project + 1)).toEqual([]);
  });
}
