import fc from 'fast-check';
import { assembleTrace, decodeOtlpJson, mapSpans, outlineOf, readRecords, restoreSteps } from '../../src/index.js';
import { agent, chat, exportOf, span, tool, TRACE_ID, usage } from './exports.js';
import { runsOf } from './runs-of.js';

const SERVER = 2;

const underHttp = [
  span({ id: 1, parent: 99, kind: SERVER, at: [0, 5000], attributes: { 'session.id': 's-1' } }),
  span({ id: 2, parent: 1, at: [100, 4100], attributes: { ...agent('billing'), ...usage(300, 30) } }),
  span({ id: 3, parent: 2, at: [110, 4000], name: 'event loop' }),
  span({ id: 4, parent: 3, at: [200, 1000], attributes: chat(100, 10) }),
  span({ id: 5, parent: 4, at: [210, 990], attributes: chat(100, 10) }),
  span({ id: 6, parent: 5, at: [220, 980], name: 'POST' }),
  span({ id: 7, parent: 3, at: [1100, 2000], attributes: tool('refund') }),
  span({ id: 8, parent: 3, at: [2100, 3900], attributes: chat(200, 20) }),
];

describe('assembling spans into runs', () => {
  it('finds the agent under an HTTP span, and counts each call once', () => {
    const { state, fingerprints } = runsOf(underHttp, { 'service.name': 'shop', 'service.version': '1.4' });
    expect(state).toBe('whole');
    expect(fingerprints).toMatchObject([
      {
        run_id: TRACE_ID,
        agent: 'billing',
        status: 'success',
        latency_ms: 4000,
        input_tokens: 300,
        output_tokens: 30,
        trajectory: ['llm', 'refund', 'llm'],
        versions: { agent_version: '1.4', model: 'gpt-4o' },
        metadata: { session_id: 's-1' },
      },
    ]);
  });

  it('gives the same run for any order of spans, with any repeats', () => {
    const orders = fc.shuffledSubarray(underHttp, { minLength: underHttp.length });
    fc.assert(
      fc.property(orders, fc.subarray(underHttp), (shuffled, repeats) => {
        expect(runsOf([...repeats, ...shuffled])).toEqual(runsOf(underHttp));
      }),
      { seed: 3, numRuns: 50 },
    );
  });

  it('rebuilds a run from itself and the outline of its spans', () => {
    const { spans } = mapSpans(decodeOtlpJson(exportOf(underHttp)));
    const stored = JSON.parse(JSON.stringify({ outline: outlineOf(spans), run: runsOf(underHttp).traces[0] }));
    expect(JSON.stringify(stored.outline)).not.toContain('refund');
    expect(assembleTrace(restoreSteps(stored.outline, stored.run))).toEqual(assembleTrace(spans));
  });

  it('makes no run of a trace with no AI spans', () => {
    expect(runsOf([span({ id: 1 }), span({ id: 2, parent: 1 })]).traces).toEqual([]);
  });

  it("joins bare calls into one run of the service, with the root's time and status", () => {
    const { fingerprints } = runsOf([
      span({ id: 1, at: [0, 900], status: { code: 2 } }),
      span({ id: 2, parent: 1, at: [10, 200], attributes: chat(1, 2) }),
      span({ id: 3, parent: 1, at: [300, 400], attributes: tool('search') }),
    ]);
    expect(fingerprints).toMatchObject([{ agent: 'shop', status: 'error', latency_ms: 900, steps: 2 }]);
  });

  it('makes a run of each agent side by side, and a step of one inside another', () => {
    const { fingerprints } = runsOf([
      span({ id: 1, at: [0, 900] }),
      span({ id: 2, parent: 1, at: [10, 200], attributes: agent('triage') }),
      span({ id: 3, parent: 2, at: [20, 100], attributes: chat(1, 1) }),
      span({ id: 4, parent: 1, at: [300, 800], attributes: agent('billing') }),
      span({ id: 5, parent: 4, at: [310, 700], attributes: agent('helper') }),
      span({ id: 6, parent: 5, at: [320, 600], attributes: chat(7, 7) }),
    ]);
    expect(fingerprints).toMatchObject([
      { run_id: TRACE_ID, agent: 'triage', input_tokens: 1 },
      { run_id: `${TRACE_ID}-2`, agent: 'billing', input_tokens: 7 },
    ]);
  });

  it('keeps a named agent in another process apart from its caller', () => {
    const { fingerprints } = runsOf([
      span({ id: 1, at: [0, 900], attributes: { 'openinference.span.kind': 'CHAIN' } }),
      span({ id: 2, parent: 1, at: [10, 800], attributes: tool('ask_research') }),
      span({ id: 3, parent: 2, at: [20, 700], flags: 0x301, attributes: agent('research') }),
      span({ id: 4, parent: 3, at: [30, 600], attributes: chat(5, 5) }),
    ]);
    expect(fingerprints).toMatchObject([
      { agent: 'shop', trajectory: ['ask_research'], input_tokens: null },
      { agent: 'research', input_tokens: 5 },
    ]);
  });

  it('counts a call that two instrumentations report side by side once, and calls in sequence each', () => {
    const call = (id, at) => span({ id, parent: 1, at, attributes: { ...chat(10, 1), 'gen_ai.response.id': 'r' } });
    const { fingerprints } = runsOf([span({ id: 1 }), call(2, [10, 100]), call(3, [11, 99]), call(4, [200, 300])]);
    expect(fingerprints).toMatchObject([{ llm_calls: 2, input_tokens: 20 }]);
  });

  it('is open, and incomplete, while the root is missing', () => {
    const { state, traces } = runsOf(underHttp.slice(2));
    expect(state).toBe('open');
    expect(traces).toMatchObject([{ run_id: TRACE_ID, agent: 'shop', incomplete: true, status: undefined }]);
  });

  it('stays open when the only root is that of a service which the agent called', () => {
    const called = span({ id: 20, parent: 7, kind: SERVER, at: [1200, 1900] });
    expect(runsOf([underHttp[3], underHttp[6], called]).state).toBe('open');
  });

  it("has a complete run when only the agent's caller is missing", () => {
    const { state, traces } = runsOf(underHttp.slice(1));
    expect(state).toBe('gapped');
    expect(traces).toMatchObject([{ agent: 'billing', status: 'success', incomplete: undefined }]);
  });

  it('bridges the gap when a span in the middle was filtered out', () => {
    const { state, fingerprints } = runsOf(underHttp.toSpliced(2, 1));
    expect(state).toBe('gapped');
    expect(fingerprints).toMatchObject([{ input_tokens: 300, trajectory: ['llm', 'refund', 'llm'] }]);
  });

  it('survives spans that are their own ancestors', () => {
    const loop = [span({ id: 1, parent: 2, attributes: tool('a') }), span({ id: 2, parent: 1, attributes: tool('b') })];
    expect(runsOf(loop).fingerprints).toMatchObject([{ tool_calls: 2 }]);
  });
});

describe('OTLP files', () => {
  const requests = underHttp.toReversed().map((one) => exportOf([one]));

  it.each([
    ['one export a line', requests.map((request) => JSON.stringify(request)).join('\n')],
    ['a list of exports', JSON.stringify(requests, null, 2)],
    ['one indented export', JSON.stringify(exportOf(underHttp), null, 2)],
    ["Jaeger's answer", JSON.stringify({ result: exportOf(underHttp) })],
  ])('reads %s', async (_, text) => {
    const records: any[] = [];
    for await (const batch of readRecords([text] as any)) records.push(...batch);
    expect(records).toMatchObject([{ value: { run_id: TRACE_ID, agent: 'billing', spans: { length: 5 } } }]);
  });

  it('names the line of a bad span, and keeps the rest', async () => {
    const lines = [{ run_id: 'r', agent: 'a' }, exportOf([span({ id: 0 }), span({ id: 1, attributes: chat(1, 1) })])];
    const records: any[] = [];
    for await (const batch of readRecords([lines.map((line) => JSON.stringify(line)).join('\n')] as any)) {
      records.push(...batch);
    }
    expect(records).toMatchObject([
      { line: 1, value: { run_id: 'r' } },
      { line: 2, problem: expect.stringContaining('spanId') },
      { line: 2, value: { run_id: TRACE_ID } },
    ]);
  });
});
