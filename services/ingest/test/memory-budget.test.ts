import { MemoryBudget } from '../src/memory-budget.js';

const MIB = 1024 * 1024;

/** Holds bodies of 1 MiB until one is refused, and gives how many were taken. */
function fill(budget, projectId) {
  let taken = 0;
  void budget.within(projectId, (reserve) => {
    expect(() => {
      for (; ; taken++) reserve(MIB);
    }).toThrow('Too much');
    return new Promise(() => {});
  });
  return taken;
}

describe('the memory budget', () => {
  it("gives a lone project all the common room, and keeps a share for others in that project's flood", () => {
    const budget = new MemoryBudget();
    expect([fill(budget, 1), fill(budget, 2), fill(budget, 1), fill(budget, 3)]).toEqual([64, 32, 0, 21]);
  });

  it('stays bounded however many projects send', () => {
    const budget = new MemoryBudget();
    const taken = Array.from({ length: 50 }, (_, projectId) => fill(budget, projectId));
    expect(taken.reduce((total, count) => total + count)).toBe(128);
  });

  it('takes back what a failed request held', async () => {
    const budget = new MemoryBudget();
    const failing = budget.within(1, async (reserve) => {
      reserve(60 * MIB);
      throw new Error('failed');
    });
    await expect(failing).rejects.toThrow('failed');
    expect(fill(budget, 2)).toBe(64);
  });
});
