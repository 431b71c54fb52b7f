import { fullBudget, intendedRelease, overBudget, signalNamed } from '../src/index.js';
import { toleranceOf } from '../src/gate/tolerance.js';

const moved = (signal, baseline, current, direction = 'worse') => ({
  signal,
  category: signalNamed(signal)?.category ?? 'tool',
  baseline,
  current,
  direction,
});
const episode = (...findings) => ({ findings, changes: [{ field: 'prompt_version', to: '18' }] });
const release = (budget = {}, value = '18') => ({ field: 'prompt_version', value, budget });

describe('an announced release', () => {
  it.each([
    ['cost within the tolerance', moved('cost_usd', 0.01, 0.013), {}, true],
    ['cost beyond it', moved('cost_usd', 0.01, 0.015), {}, false],
    ['cost that was nothing', moved('cost_usd', 0, 0.01), { all: 100 }, false],
    ['latency for each token, however small', moved('latency_ms', 5, 20), {}, false],
    ['a loop', moved('steps', 4, 10, 'changed'), {}, false],
    ['fewer steps', moved('steps', 10, 2, 'changed'), {}, true],
    ['lower cost', moved('cost_usd', 0.01, 0.001, 'better'), { all: 0 }, true],
    ['longer answers', moved('response_chars', 100, 900, 'changed'), {}, true],
    ['a new tool', moved('tool_use', 0, 1, 'changed'), {}, true],
    ['anything else that is worse', moved('tool_results', 0.1, 0.2), { all: 9 }, false],
    ['cost within its own budget', moved('cost_usd', 0.01, 0.02), { cost_usd: 1, all: 0 }, true],
    ['cost beyond its own budget', moved('cost_usd', 0.01, 0.013), { cost_usd: 0.25 }, false],
    ["cost under another's budget", moved('cost_usd', 0.01, 0.02), { steps: 5 }, false],
    ['a loop within the budget for all', moved('steps', 4, 10, 'changed'), { all: 2 }, true],
    ['a few more errors', moved('error_rate', 0.01, 0.05), { all: 2 }, false],
    ['errors within a budget that names them', moved('error_rate', 0.01, 0.05), { error_rate: 0.05 }, true],
    ['a lower score', moved('eval_score', 0.9, 0.85), {}, false],
    ['a score beyond a budget that names it', moved('eval_score', 0.9, 0.7), { eval_score: 0.1 }, false],
  ])('and %s', (_, finding, budget, intended) => {
    const releases = [release(budget)];
    expect(intendedRelease(episode(finding), releases)).toBe(intended ? releases[0] : undefined);
    expect(overBudget(episode(finding), releases)).toEqual(intended ? [] : [finding.signal]);
  });

  it("has by default the gate's tolerances, and none for errors, quality and guardrails", () => {
    const budget = fullBudget({});
    for (const name of ['steps', 'latency_ms', 'cost_usd'])
      expect(budget[name] * 1000).toBeCloseTo(toleranceOf(signalNamed(name), 1000));
    expect(budget).toMatchObject({ error_rate: 0, eval_score: 0, blocked_rate: 0 });
  });

  it('accounts only for its own value, and any one of several is enough', () => {
    const dearer = episode(moved('cost_usd', 1, 3));
    const other = [release({ all: 9 }, '19')];
    expect([intendedRelease(dearer, other), overBudget(dearer, other)]).toEqual([undefined, []]);
    const both = [release(), release({ all: 9 })];
    expect([intendedRelease(dearer, both), overBudget(dearer, both)]).toEqual([both[1], []]);
  });
});
