import { eventually } from '@agentdrift/testbed';
import { Loops } from '../../platform/src/background/loops.js';
import { LookScheduler } from '../src/looks/look-scheduler.js';
import { Pacing } from '../src/looks/pacing.js';

it('looks at agents that come due while a long look is under way', async () => {
  const due = new Set([1]);
  const begun = [];
  let endLongLook;
  const longLook = new Promise((resolve) => (endLongLook = resolve));
  const looks = {
    async look(id) {
      begun.push(id);
      if (id === 1) await longLook;
      return due.delete(id);
    },
  };
  const loops = new Loops();
  const [agents, arrivals, relay] = [{ due: async () => [...due] }, { compact: async () => {} }, { start: () => {} }];
  new LookScheduler(agents, arrivals, looks, new Pacing(), loops, relay).onApplicationBootstrap();
  try {
    await eventually(() => expect(begun).toEqual([1]));
    due.add(2).add(3);
    await eventually(() => expect(begun).toEqual([1, 2, 3]));
  } finally {
    endLongLook();
    await loops.onApplicationShutdown();
  }
});
