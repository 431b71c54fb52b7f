import { callAnswer, evenlySpread, readSession } from '@agentdrift/traces';

const request = { model: 'gpt-4o-mini', messages: [{ role: 'user', content: 'Hello' }] };
const sessionOf = (span) =>
  readSession({ type: 'llm', name: 'chat', status: 'success', request, output: 'Hi', ...span }, 0);

describe('readSession', () => {
  it.each([
    ['no request', { request: undefined }],
    ['no messages', { request: { model: 'm', messages: [] } }],
    ['a cut prompt', { request: { model: 'm', input: 'Once upon…[cut]' } }],
    ['a cut answer', { output: 'Once upon…[cut]' }],
    ['no answer', { output: undefined }],
    ['a prompt that the provider keeps', { request: { model: 'm', input: 'And then?', previous_response_id: 'r' } }],
    ['a tool that the provider runs', { request: { ...request, tools: [{ type: 'mcp', server_label: 'shop' }] } }],
    ["Anthropic's MCP servers", { request: { ...request, mcp_servers: [{ name: 'shop' }] } }],
  ])('takes no call with %s', (_, span) => expect(sessionOf(span)).toBeUndefined());

  it('takes a request sent as JSON text, and structured output that the sender parsed', () => {
    const asksJson = JSON.stringify({ ...request, response_format: { type: 'json_object' } });
    expect(sessionOf({ request: asksJson, output: { total: 3 } })).toMatchObject({
      request,
      answer: { text: '{"total":3}' },
      measures: { schema_valid: true, latency_ms: null, cost_usd: null },
    });
  });

  it('reads a refusal from the text, as it will for the replayed answer', () => {
    expect(sessionOf({ refused: false, output: "I'm sorry, but I can't help with that." }).measures.refused).toBe(true);
  });
});

it.each([
  ['the SDKs', { content: 'Looking', tool_calls: [{ name: 'find', arguments: { id: 1 } }] }],
  [
    'chat',
    {
      choices: [
        { message: { content: 'Looking', tool_calls: [{ function: { name: 'find', arguments: '{"id":1}' } }] } },
      ],
    },
  ],
  [
    'responses',
    {
      output: [
        { type: 'message', content: [{ type: 'output_text', text: 'Looking' }] },
        { type: 'function_call', name: 'find', arguments: '{"id":1}' },
      ],
    },
  ],
  [
    'Anthropic',
    {
      content: [
        { type: 'text', text: 'Looking' },
        { type: 'tool_use', name: 'find', input: { id: 1 } },
      ],
    },
  ],
])('reads the same answer from the shape of %s', (_, output) => {
  expect(callAnswer(output)).toEqual({ text: 'Looking', tool_calls: [{ name: 'find', arguments: { id: 1 } }] });
});

it('spreads a choice over all the items', () => {
  expect(evenlySpread([0, 1, 2, 3, 4, 5, 6, 7, 8, 9], 4)).toEqual([0, 2, 5, 7]);
  expect(evenlySpread([0, 1], 4)).toEqual([0, 1]);
});
