import { Allowance } from '../src/allowance.js';

describe('an allowance', () => {
  it.each([1, 70, 5000])('holds a sender of batches of %i to its rate', (batch) => {
    const allowance = new Allowance(100);
    let sent = 0;
    for (let now = 0; now < 600_000; now += 5) {
      if (allowance.waitMs(now) > 0) continue;
      allowance.spend(batch, now);
      sent += batch;
    }
    expect(sent).toBeGreaterThanOrEqual(60_000);
    expect(sent).toBeLessThanOrEqual(60_000 + 100 + batch);
  });

  it('never refuses a sender who keeps to the rate', () => {
    const allowance = new Allowance(100);
    for (let now = 0; now < 600_000; now += 5000) {
      expect(allowance.waitMs(now)).toBe(0);
      allowance.spend(500, now);
    }
  });
});
