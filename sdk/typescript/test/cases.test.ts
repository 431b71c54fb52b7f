import { configure, guard, llm, recordUsage, run, score, setIds, setMetadata, span, tool } from '@agentdrift/sdk';
import { readCases, recording, withoutTimes } from './receiver.js';

const sent = recording();
let now;

class ToolFailure extends Error {}

const camelCase = (object) =>
  Object.fromEntries(
    Object.entries(object).map(([key, value]) => [key.replace(/_(.)/g, (_, c) => c.toUpperCase()), value]),
  );

function body(step) {
  now += step.ms ?? 0;
  step.steps?.forEach(play);
  if (step.throws) throw new ToolFailure(step.throws);
  return step.stream ? generate(step.stream) : step.returns;
}

function* generate(chunks) {
  yield* chunks;
}

function call(step) {
  if (step.usage) return recordUsage(camelCase(step.usage));
  if (step.score) return score(step.score);
  if (step.ids) return setIds(camelCase(step.ids));
  if (step.metadata) return setMetadata(step.metadata);
  if (step.span) return span(step.type, step.span, () => body(step));
  const fn = step.llm ? llm(step.llm, () => body(step)) : tool({ name: step.tool, type: step.type }, () => body(step));
  return (step.guard ? guard(fn) : fn)(step.input);
}

function play(step) {
  try {
    const result = call(step);
    let read = 0;
    for (const _ of step.stream ? result : []) if (++read === step.read) break;
  } catch (error) {
    if (!step.catch) throw error;
  }
}

test.each(readCases('runs'))('$name', async ({ options: { mask, approval, ...options }, run: root, trace }) => {
  now = Date.parse('2026-09-16T09:42:00Z');
  configure({
    ...camelCase(options),
    clock: () => now,
    mask: mask && ((text) => text.replaceAll(mask, '[hidden]')),
    approvalHandler: approval && (() => body(approval)),
  });
  let threw = false;
  try {
    run({ agent: 'agent', runId: 'run', versions: root.versions, input: root.input }, () => body(root));
  } catch {
    threw = true;
  }
  const traces = await sent();
  expect(trace.started_at ? traces : traces.map(withoutTimes)).toEqual([{ run_id: 'run', agent: 'agent', ...trace }]);
  expect(threw).toBe(trace.status !== 'success');
});
