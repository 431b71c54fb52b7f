import { foldNames } from '@agentdrift/contracts';
import { compare, summarise } from '@agentdrift/engine';
import { researchAgent } from './sample-runs.js';

/** Every run ends by fetching one of this many orders. */
const withOrders = (runs, orders) =>
  runs.map((run, at) => {
    const name = `GET /orders/${(at * 7919) % orders}`;
    return { ...run, steps: run.steps + 1, tools: [...run.tools, [name, 1]], trajectory: [...run.trajectory, name] };
  });

describe.each([5, 100_000])('summaries from before ids were folded, with %i ids', (orders) => {
  const next = researchAgent(1);
  const before = summarise(withOrders(next(1000), orders));

  it('do not differ from later ones by the folding', () => {
    const after = summarise(withOrders(next(1000), orders).map(foldNames));
    expect([compare(before, after).findings, compare(after, before).findings]).toEqual([[], []]);
  });

  it('still show a real change', () => {
    const after = summarise(withOrders(next(1000, { extraSearches: 4 }), orders).map(foldNames));
    expect(compare(before, after).status).toBe('drift');
  });
});

it('reports a new tool that has ids in its name', () => {
  const next = researchAgent(1);
  const { findings } = compare(summarise(next(200)), summarise(withOrders(next(200), 1000).map(foldNames)));
  expect(findings.map(({ subject }) => subject)).toContain('GET /orders/«id»');
});
