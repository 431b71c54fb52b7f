import { randomBytes } from 'node:crypto';
import { eventually } from '@agentdrift/testbed';
import { agent, chat, span, tool, usage } from '../../libs/traces/test/otlp/exports.js';

export { asProtobuf, exportOf, span } from '../../libs/traces/test/otlp/exports.js';

export const PROMPT = 'a-very-private-question';

/** A new trace's spans in the order that they end: an agent under an HTTP span, with 300 input tokens in two calls. */
export function agentTrace(name) {
  const shared = { traceId: randomBytes(16).toString('hex'), origin: Date.now() - 60_000 };
  const spans = [
    { id: 3, parent: 2, at: [200, 1000], attributes: { ...chat(100, 10), 'gen_ai.prompt': PROMPT } },
    { id: 4, parent: 2, at: [1100, 2000], attributes: tool('refund') },
    { id: 5, parent: 2, at: [3100, 3900], attributes: chat(200, 20) },
    { id: 2, parent: 1, at: [100, 4100], attributes: { ...agent(name), ...usage(300, 30) } },
    { id: 1, at: [0, 5000], kind: 2 },
  ];
  return { id: shared.traceId, spans: spans.map((fields) => span({ ...fields, ...shared })) };
}

export const WHOLE_RUN = {
  counted: true,
  fingerprint: { input_tokens: 300, output_tokens: 30, latency_ms: 4000, trajectory: ['llm', 'refund', 'llm'] },
};

export const expectRun = (app, runId, expected) =>
  eventually(async () => expect(await app.get(`/runs/${encodeURIComponent(runId)}`)).toMatchObject(expected));
