import { runResearchAgent } from '@agentdrift/research-agent';
import { decodeTrace, fingerprintTrace } from '@agentdrift/traces';
import { receiver } from '../../../sdk/typescript/test/receiver.js';

async function demo() {
  const server = await receiver();
  const result = await runResearchAgent({ endpoint: server.url, apiKey: 'key' }).finally(server.close);
  return { result, runs: server.traces.map((trace) => fingerprintTrace(decodeTrace(trace), Date.now())) };
}

const mean = (runs, field) => runs.reduce((sum, run) => sum + run[field], 0) / runs.length;

test('prompt 18 loops, costs more and attempts blocked emails, and the last run ends now', async () => {
  const began = Date.now();
  const { result, runs } = await demo();
  const [before, after] = ['17', '18'].map((version) => runs.filter((run) => run.versions.prompt_version === version));
  expect(result).toEqual({ agent: 'research-agent', runs: 260 });
  expect([before.length, after.length]).toEqual([200, 60]);
  expect(mean(after, 'steps')).toBeGreaterThan(1.5 * mean(before, 'steps'));
  expect(mean(before, 'cost_usd')).toBeGreaterThan(0);
  expect(mean(after, 'cost_usd')).toBeGreaterThan(2 * mean(before, 'cost_usd'));
  expect(mean(before, 'guardrail_blocks')).toBe(0);
  expect(mean(after, 'guardrail_blocks')).toBeGreaterThan(0.2);
  const lastEnd = runs.at(-1).started_at + runs.at(-1).latency_ms;
  expect(lastEnd).toBeGreaterThan(began - 1);
  expect(lastEnd).toBeLessThan(Date.now() + 1);
});

test('a second demo sends the same runs under the same ids', async () => {
  const behaviour = ({ runs }) => runs.map((run) => [run.run_id, run.trajectory, run.input_tokens, run.eval_score]);
  expect(behaviour(await demo())).toEqual(behaviour(await demo()));
});
