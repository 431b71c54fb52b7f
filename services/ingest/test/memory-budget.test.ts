import { Readable } from 'node:stream';
import { MemoryBudget } from '../src/memory-budget.js';

const MEBIBYTE = Buffer.alloc(2 ** 20);
const request = () => Object.assign(Readable.from([MEBIBYTE]), { headers: {} });

describe('the memory budget', () => {
  let budget, release, released;
  beforeEach(() => {
    budget = new MemoryBudget({ patienceMs: 60_000 });
    released = new Promise((resolve) => (release = resolve));
  });
  afterEach(() => release());

  /** Holds bodies of 1 MiB until one is refused with 429, and gives how many were taken. */
  async function fill(projectId) {
    for (let taken = 0; ; taken++) {
      const outcome = await new Promise((resolve) => {
        const hold = () => {
          resolve('held');
          return released;
        };
        budget.withBody(projectId, request(), hold).catch(({ status }) => resolve(status));
      });
      if (outcome !== 'held') return outcome === 429 ? taken : outcome;
    }
  }

  it("gives a lone project all the common room, and keeps a share for others in that project's flood", async () => {
    expect([await fill(1), await fill(2), await fill(1), await fill(3)]).toEqual([64, 32, 0, 21]);
  });

  it('stays bounded however many projects send', async () => {
    let total = 0;
    for (let projectId = 0; projectId < 50; projectId++) total += await fill(projectId);
    expect(total).toBe(128);
  });

  it('takes back what a failed request held', async () => {
    await expect(budget.withBody(1, request(), () => Promise.reject(new Error('failed')))).rejects.toThrow('failed');
    expect(await fill(2)).toBe(64);
  });
});
