import { Pacing } from '../src/looks/pacing.js';

function amongBusyAgents(load) {
  const pacing = new Pacing();
  for (let second = 0; second < 10; second++) pacing.noteLoad(load);
  for (let agent = 0; agent < 100; agent++) pacing.noteLook(agent, 2000, 0);
  return pacing;
}

it('makes a busy agent wait longer only while the process is saturated', () => {
  expect([0.3, 0.95].map((load) => amongBusyAgents(load).busyPauseMs)).toEqual([3000, 30_000]);
});

it('takes steady traffic as busy, but not one large batch', () => {
  const pacing = amongBusyAgents(0.95);
  expect(pacing.noteLook(0, 2000, 1000)).toBeGreaterThan(pacing.busyPauseMs);
  expect([pacing.noteLook(500, 200, 1000), pacing.noteLook(500, 1, 2000)]).toEqual([0, 0]);
});

it('lets an agent with a few runs a second wait longer than they take to arrive, but only while saturated', () => {
  const pauses = [0.3, 0.95].map((load) => amongBusyAgents(load).noteLook(0, 5, 1000));
  expect(pauses.map((ms) => ms > 1000)).toEqual([false, true]);
});
