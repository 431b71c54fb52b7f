import { Readable } from 'node:stream';
import { gzipSync } from 'node:zlib';
import { MemoryBudget } from '../src/requests/memory-budget.js';

const MEBIBYTE = Buffer.alloc(2 ** 20);
const request = (body = MEBIBYTE, headers = {}) => Object.assign(Readable.from([body]), { headers });
const gzipped = (...members) =>
  request(Buffer.concat(members.map((one) => gzipSync(one))), { 'content-encoding': 'gzip' });

describe('the memory budget', () => {
  let budget, release, released;
  beforeEach(() => {
    budget = new MemoryBudget({ patienceMs: 60_000 });
    released = new Promise((resolve) => (release = resolve));
  });
  afterEach(() => release());

  /** Holds bodies of 1 MiB until one is refused with 429, and gives how many were taken. */
  async function fill(projectId, next = () => request()) {
    for (let taken = 0; ; taken++) {
      const outcome = await new Promise((resolve) => {
        const hold = () => {
          resolve('held');
          return released;
        };
        budget.withBody(projectId, next(), hold).catch(({ status }) => resolve(status));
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

  it('counts a gzipped body as what it inflates to, however many members it has', async () => {
    const half = Buffer.alloc(5 * 2 ** 20);
    expect(await fill(1, () => gzipped(Buffer.concat([half, half])))).toBe(6);
    expect(await fill(1)).toBe(4);
    const whole = await budget.withBody(2, gzipped(half, half), async ({ length }) => length);
    expect([whole, await fill(2)]).toEqual([2 * half.length, 32]);
  });

  it('refuses a gzipped body that has no room before it inflates any of it', async () => {
    await fill(1);
    const damaged = gzipSync(Buffer.alloc(30 * 2 ** 20)).fill(255, 10, 100);
    const send = (projectId) => budget.withBody(projectId, request(damaged, { 'content-encoding': 'gzip' }), () => {});
    await fill(2);
    await expect(send(3)).rejects.toMatchObject({ status: 429 });
    release();
    await new Promise(setImmediate);
    await expect(send(3)).rejects.toMatchObject({ status: 400 });
  });

  it('counts the objects that a body would become', async () => {
    const empties = (count) => Buffer.from(`[${'{},'.repeat(count)}{}]`);
    expect(await fill(1, () => gzipped(empties(2 ** 18)))).toBe(10);
    await expect(budget.withBody(2, gzipped(empties(10_000_000)), () => {})).rejects.toMatchObject({ status: 413 });
  });

  it('takes back what a failed request held', async () => {
    await expect(budget.withBody(1, request(), () => Promise.reject(new Error('failed')))).rejects.toThrow('failed');
    expect(await fill(2)).toBe(64);
  });
});
